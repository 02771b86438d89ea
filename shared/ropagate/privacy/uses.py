"""How a table puts personal data to use: how it keeps it, who gets it, and which people it is kept to."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ropagate.privacy.flow import takes_more
from ropagate.privacy.model import (
    Analysis,
    ExposureFacts,
    Flow,
    Form,
    KeyMatch,
    Storage,
    Table,
)
from ropagate.privacy.obligations import Binding, Recipient, plain
from ropagate.privacy.policy.model import Obligations
from ropagate.privacy.row_tests import Guard, Tests, outdone, rematched


class Held(NamedTuple):
    """How one flow arrives."""

    key: str
    form: Form
    # What is done to the value, where the form leaves that open.
    treatment: str = ""
    parts: tuple[str, ...] = ()

    @classmethod
    def of(cls, flow: Flow) -> "Held":
        # Which columns untraced code gives may be known only once it is built.
        key = flow._replace(column="").key if flow.form is Form.ASSUMED else flow.key
        return cls(key, flow.form, "" if flow.form in (Form.RAW, Form.ASSUMED) else flow.treatment, flow.parts)

    def covers(self, later: "Held") -> bool:
        is_no_wider = self[:3] == later[:3] or self.form.is_wider_than(later.form)
        return is_no_wider and not takes_more(self.parts, later.parts)


class Terms(NamedTuple):
    activity: str | None
    obligations: Obligations

    def covers(self, later: "Terms") -> bool:
        """Shorter retention is no new use, and nor is a value that was missing and is declared now."""
        for name in Obligations.model_fields:
            was, now = getattr(self.obligations, name), getattr(later.obligations, name)
            is_shorter = isinstance(was, int) and isinstance(now, int) and now < was
            if was is not None and was != now and not is_shorter:
                return False
        return self.activity == later.activity


@dataclass(frozen=True, slots=True)
class Use:
    storage: Storage = Storage.NONE
    recipients: tuple[str, ...] = ()
    guards: tuple[Guard, ...] = ()
    terms: tuple[Terms, ...] = ()
    categories: tuple[str, ...] = ()
    flows: tuple[Held, ...] = ()
    matches: tuple[KeyMatch, ...] = ()
    # Whether a key or an identifier in its table says whose each row is.
    finds_person: bool = True

    def covers(self, later: "Use") -> bool:
        """Whether the later use is this one, or narrower in every part."""
        return not any(self.outgrown_by(later))

    def covers_handling(self, later: "Use") -> bool:
        return not any(self._handling_outgrown_by(later))

    def outgrown_by(self, later: "Use") -> Iterator[str]:
        """The parts in which the later use is wider, as a sentence names them."""
        yield from self._handling_outgrown_by(later)
        flows = {each.key: each for each in self.flows}
        is_held_alike = all(each.key in flows and flows[each.key].covers(each) for each in later.flows)
        if not is_held_alike or not set(later.categories) <= set(self.categories):
            yield "what it shows"
        if not all(any(terms.covers(each) for terms in self.terms) for each in later.terms):
            yield "its activity or obligations"

    def _handling_outgrown_by(self, later: "Use") -> Iterator[str]:
        bypasses = {guard[:2]: guard.bypasses for guard in later.guards}
        lost = {guard for guard in self.guards if guard[:2] not in bypasses or bypasses[guard[:2]] > guard.bypasses}
        is_guarded = lost <= outdone(lost, () if later.finds_person else set(later.guards).difference(self.guards))
        if not is_guarded or rematched(self.matches, later.matches):
            yield "its conditions on consent or special data"
        if later.finds_person > self.finds_person:
            yield "whether its rows lead to a person"
        if later.storage.is_wider_than(self.storage):
            yield "how it is stored"
        if not set(later.recipients) <= set(self.recipients):
            yield "who gets it"


def use_of(
    analysis: Analysis,
    tests: Tests,
    table: Table | None,
    flows: Iterable[Flow],
    categories: Iterable[str],
    bindings: Collection[Binding],
) -> Use:
    """Without a table, as for a line of the policy, only the flows and their obligations count."""
    parties = {party_key(each) for one in bindings for each in one.recipients if each.kind == "party"}
    uid, flows = table.unique_id if table and table.unique_id in tests.all else "", list(flows)
    return Use(
        table.storage if table else Storage.NONE,
        tuple(sorted({*parties, *(readers_of(analysis, table) if table else ())})),
        (*tests.guards(uid), *_of_values(table, flows)) if table and uid else (),
        tuple(sorted((Terms(each.activity, each.obligations) for each in bindings), key=repr)),
        tuple(sorted(categories)),
        tuple(sorted(set(map(Held.of, flows)))),
        tuple(sorted(tests.matches(uid))) if uid else (),
        not table or table.finds_person,
    )


def _of_values(table: Table, flows: Collection[Flow]) -> Iterator[Guard]:
    """The tests of consent that every value of these flows has passed, whether or not every row has."""
    columns = [table.columns[name] for name in {flow.column for flow in flows} if name in table.columns]
    own = set.intersection(*({*each.consents} for each in columns)) if columns else set()
    return (Guard("|".join(origin), f"on every value {shape}") for origin, shape in sorted(own.union(table.consents)))


def party_key(party: Recipient) -> str:
    return f"party.{plain(party.name)}{'.outside' * party.outside}"


def readers_of(analysis: Analysis, table: Table) -> dict[str, str]:
    """Who gets the table's rows, by a key that is the same on every target, and as a sentence names them."""
    exposures = (analysis.exposures[uid] for uid in table.exposures)
    readers = {exposure_key(each): f"the {each.type or 'exposure'} {each.name}" for each in exposures}
    readers |= {f"grant.{name.lower()}": f"the grantee {name}" for name in table.grantees}
    return readers | ({"public": "any other dbt project, as a public model"} if table.is_public else {})


def exposure_key(exposure: ExposureFacts) -> str:
    """Pointed elsewhere, an exposure is another recipient."""
    return f"{exposure.unique_id} {exposure.type} {exposure.host or ''}"
