"""Finds the category, table or exposure that a person means by a name."""

import re
from difflib import get_close_matches

from ropagate.errors import UnusableInput
from ropagate.privacy import category_names
from ropagate.privacy.model import LINKED, Analysis, ExposureFacts, Table
from ropagate.privacy.obligations import bind_table
from ropagate.reports.escape import one_line
from ropagate.reports.inventory import categories_in, category_of, is_left_behind
from ropagate.text import listing

Holder = Table | ExposureFacts


def find_categories(analysis: Analysis, names: str) -> list[str]:
    """Commas separate them, unless the whole is one category's label."""
    is_label = any(_letters(names) == _letters(each.label) for each in analysis.categories.values())
    parts = [] if is_label else [part for part in names.split(",") if part.strip()]
    return list(dict.fromkeys(find_category(analysis, part) for part in parts or [names]))


def find_category(analysis: Analysis, name: str) -> str:
    """By id or label, however it is cased or punctuated."""
    held = {category for table in analysis.tables.values() for category in categories_in(table)}
    known = sorted(held.union(analysis.categories))
    if name in known:
        return name
    spellings = {_letters(category_of(analysis, each).label): each for each in known}
    spellings |= {_letters(each): each for each in known}
    if _letters(name) in spellings:
        return spellings[_letters(name)]
    if synonym := category_names.find_category(name):
        return synonym
    listing = f"This project holds: {', '.join(sorted(held))}." if held else "Nothing in this project is marked."
    raise UnusableInput(f'There is no category "{one_line(name)}".', _did_you_mean(_letters(name), spellings) + listing)


def find_holder(analysis: Analysis, name: str) -> Holder:
    matches = best_matches(holders_in(analysis), name)
    if len(matches) > 1:
        raise UnusableInput(
            f'"{one_line(name)}" names more than one table or exposure.',
            f"Ask for one of: {', '.join(sorted(each.unique_id for each in matches))}.",
        )
    if not matches:
        raise no_holder(analysis, name, sent_to(analysis, name))
    return matches[0]


def holders_in(analysis: Analysis) -> list[Holder]:
    return [*analysis.tables.values(), *analysis.exposures.values()]


def best_matches(holders: list[Holder], name: str) -> list[Holder]:
    """By unique id, by name, or by any ending of the warehouse's name for it. The more exact match wins."""
    wanted = _unquoted(name)
    matches = (
        [each for each in holders if each.unique_id == name]
        or [each for each in holders if wanted in (_unquoted(each.unique_id), _unquoted(each.name))]
        or [each for each in holders if any(f".{full}".endswith(f".{wanted}") for full in _full_names(each))]
    )
    # A moved model's old table has the same name, and is found by its name in the warehouse.
    return [each for each in matches if not (isinstance(each, Table) and is_left_behind(each))] or matches


def no_holder(analysis: Analysis, name: str, tables: list[str]) -> UnusableInput:
    """`tables` go to a recipient of that name, as a breach at a vendor is known by the vendor's."""
    if tables:
        message = f'"{one_line(name)}" is a recipient, and not a table or exposure.'
        return UnusableInput(message, f"Ask about what it gets: {one_line(listing(tables, 20))}.")
    holders = holders_in(analysis)
    spellings = {_unquoted(each.name).rpartition(".")[2]: each.name for each in holders}
    spellings |= {_unquoted(each.name): each.name for each in holders}
    return UnusableInput(
        f'This build has no table or exposure "{one_line(name)}".',
        _did_you_mean(_unquoted(name), spellings)
        + "If it was renamed or deleted, ask the service about a date on which it existed.",
    )


def sent_to(analysis: Analysis, recipient: str) -> list[str]:
    return sorted(
        table.name
        for table in analysis.tables.values()
        if any(
            _unquoted(each.name) == _unquoted(recipient)
            for category in categories_in(table) or [LINKED] * bool(table.linked)
            for binding in bind_table(analysis, table, category)
            for each in binding.recipients
        )
    )


def _full_names(holder: Holder) -> list[str]:
    names = (holder.name, holder.relation) if isinstance(holder, Table) else (holder.name, holder.label)
    return [_unquoted(name) for name in names if name]


def _did_you_mean(wanted: str, spellings: dict[str, str]) -> str:
    close = dict.fromkeys(spellings[each] for each in get_close_matches(wanted, spellings, cutoff=0.7))
    return f"Did you mean {' or '.join(close)}? " if close else ""


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _unquoted(name: str) -> str:
    return re.sub(r'["`\[\]]', "", name.strip().casefold())
