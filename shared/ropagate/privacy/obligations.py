"""Binds a flow to its obligations, once for each activity that it belongs to."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Literal, NamedTuple

from ropagate.privacy.model import Analysis, Flow, Origin, Table
from ropagate.privacy.policy.model import Adequacy, Obligations

# With the category, which every flow has, these are the five obligations.
REQUIRED = ("legal_basis", "purpose", "retention_days", "transfer")
# These are one obligation: whoever states either has stated the retention.
RETENTION = ("retention_days", "retention_criterion")
_FIELDS = tuple(Obligations.model_fields)
_NOTHING_SAID = Obligations()


class StatedBy(StrEnum):
    """Where a value came from. The first that has one wins."""

    DECISION = "decision"
    COLUMN = "column"
    ACTIVITY = "activity"
    ORIGIN = "origin"
    CATEGORY = "category"


@dataclass(frozen=True, slots=True)
class Recipient:
    name: str
    kind: Literal["exposure", "grantee", "party"]
    outside: bool = False
    # The other dbt project by way of which it gets the data, and where that project says the data is transferred.
    through: str = ""
    countries: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Limits:
    """What the obligations are measured against, so that a stored change can be decided without its policy."""

    # Of 9 and 10, those that the data falls under.
    articles: tuple[int, ...] = ()
    max_retention_days: int | None = None
    adequacy: Adequacy | None = None


@dataclass(frozen=True, slots=True)
class Binding:
    # None for data outside any activity.
    activity: str | None
    obligations: Obligations
    sources: Mapping[str, StatedBy] = field(default_factory=dict)
    data_subjects: tuple[str, ...] = ()
    recipients: tuple[Recipient, ...] = ()
    # The purposes that the data was collected for, if this use has another (Article 6(4)).
    collected_for: tuple[str, ...] = ()
    # None in a change that format 1 stored.
    limits: Limits | None = None
    # The activity is carried out for another controller, who answers for its purpose, basis and retention.
    as_processor: bool = False
    is_approved: bool = False

    @property
    def missing(self) -> tuple[str, ...]:
        required = ("transfer",) if self.as_processor else REQUIRED
        return tuple(name for name in required if lacks(self.obligations, name))

    @property
    def basis_is_proposal(self) -> bool:
        """The basis on which data was collected is no permission for another use."""
        return self.sources.get("legal_basis") is StatedBy.ORIGIN and not self.is_approved and not self.as_processor

    def decided(self, supplied: Obligations) -> "Binding":
        obligations = overlaid(self.obligations, supplied)
        kept = {name: source for name, source in self.sources.items() if getattr(obligations, name) is not None}
        return replace(
            self,
            obligations=obligations,
            sources=kept | dict.fromkeys(declared_values(supplied), StatedBy.DECISION),
            collected_for=_other_purposes(self.collected_for, obligations.purpose),
        )


def declared_values(obligations: Obligations | None) -> dict[str, object]:
    if obligations is None:
        return {}
    return {name: value for name in _FIELDS if (value := getattr(obligations, name)) is not None}


def overlaid(under: Obligations, over: Obligations | None) -> Obligations:
    values = declared_values(over)
    return under.model_copy(update={part: values.get(part) for name in values for part in parts_of(name)})


def parts_of(name: str) -> tuple[str, ...]:
    """The fields that state the same obligation as this one."""
    return RETENTION if name in RETENTION else (name,)


def lacks(obligations: Obligations, name: str) -> bool:
    return all(getattr(obligations, part) is None for part in parts_of(name))


def plain(text: str) -> str:
    """Letter case, spacing and a full stop do not change what a text says."""
    return " ".join(text.casefold().split()).rstrip(".")


def merged(bindings: Iterable[Binding]) -> tuple[Binding, ...]:
    """One for each activity and set of obligations, under the strictest limits of all the data that shares them."""
    found: dict[tuple[str | None, Obligations], Binding] = {}
    for binding in bindings:
        key = binding.activity, binding.obligations
        other = found.get(key, binding)
        if (other.limits, other.collected_for) != (binding.limits, binding.collected_for):
            purposes = tuple(sorted({*other.collected_for, *binding.collected_for}))
            binding = replace(binding, limits=_strictest(other.limits, binding.limits), collected_for=purposes)
        found[key] = binding
    return tuple(found.values())


def _strictest(one: Limits | None, other: Limits | None) -> Limits | None:
    if one is None or other is None:
        return one or other
    ceiling = min(filter(None, (one.max_retention_days, other.max_retention_days)), default=None)
    return Limits(tuple(sorted({*one.articles, *other.articles})), ceiling, one.adequacy)


class Collection(NamedTuple):
    """All that a flow's bindings take from its origin."""

    obligations: Obligations | None = None
    purposes: tuple[str, ...] = ()


def collection_of(analysis: Analysis, origin: Origin) -> Collection:
    table = analysis.tables[origin.node]
    column = table.columns.get(origin.column) or table.columns.get(origin.column.partition(".")[0])
    own = column.obligations if column else None
    if column and column.collected_for:
        return Collection(own, column.collected_for)
    if own and own.purpose:
        return Collection(own, (own.purpose,))
    purposes = {analysis.policy.activities[name].purpose for name in table.activities}
    return Collection(own, tuple(sorted(filter(None, purposes))))


def bind(analysis: Analysis, flow: Flow, *, is_local: bool = False) -> tuple[Binding, ...]:
    """`is_local` leaves out those who get the data through other dbt projects."""
    table = analysis.tables[flow.node]
    table = replace(table, onward=()) if is_local and table.onward else table
    own = table.columns[flow.column].obligations if flow.column in table.columns else None
    return bind_table(analysis, table, flow.category, own, collection_of(analysis, flow.origin))


def _onward_recipients(table: Table, category: str) -> list[Recipient]:
    """Each once, and as a party whatever it is in its own project: approvals are bound to that."""
    found: dict[tuple[str, bool], Recipient] = {}
    for each in table.onward:
        if category in each.categories and not each.rule:
            key = each.recipient, each.outside
            known = found.get(key) or Recipient(each.recipient, "party", each.outside, each.project)
            found[key] = replace(known, countries=tuple(sorted({*known.countries, *each.countries})))
    return list(found.values())


def bind_table(
    analysis: Analysis, table: Table, category: str, own: Obligations | None = None, origin: Collection | None = None
) -> tuple[Binding, ...]:
    policy, origin = analysis.policy, origin or Collection()
    settings, known = policy.categories.get(category), analysis.categories.get(category)
    limits = Limits(
        (known.article,) if known and known.article else (),
        settings.max_retention_days if settings else None,
        policy.adequacy if policy.adequacy.add or policy.adequacy.remove else None,
    )
    readers = (
        *(Recipient(analysis.exposures[exposure].name, "exposure") for exposure in table.exposures),
        *(Recipient(grantee, "grantee") for grantee in table.grantees),
    )
    onward = _onward_recipients(table, category)
    bindings = []
    for name in table.activities or (None,):
        activity = policy.activities[name] if name else None
        obligations, sources = _first_said(
            (
                (StatedBy.COLUMN, own),
                (StatedBy.ACTIVITY, activity),
                (StatedBy.ORIGIN, origin.obligations),
                (StatedBy.CATEGORY, settings),
            )
        )
        parties = [Recipient(party.name, "party", party.outside) for party in (activity.recipients if activity else ())]
        named = {(each.name, each.outside) for each in parties}
        further = (each for each in onward if (each.name, each.outside) not in named)
        bindings.append(
            Binding(
                name,
                obligations,
                sources,
                activity.data_subjects if activity else (),
                tuple(dict.fromkeys((*readers, *further, *parties))),
                _other_purposes(origin.purposes, obligations.purpose),
                limits,
                as_processor=bool(activity and activity.on_behalf_of),
            )
        )
    return tuple(bindings)


def _other_purposes(collected_for: tuple[str, ...], purpose: str | None) -> tuple[str, ...]:
    return () if purpose and plain(purpose) in map(plain, collected_for) else collected_for


def _first_said(layers: Iterable[tuple[StatedBy, Obligations | None]]) -> tuple[Obligations, dict[str, StatedBy]]:
    values: dict[str, object] = {}
    sources: dict[str, StatedBy] = {}
    for source, layer in layers:
        new = {
            name: value for name, value in declared_values(layer).items() if values.keys().isdisjoint(parts_of(name))
        }
        values |= new
        sources |= dict.fromkeys(new, source)
    return _NOTHING_SAID.model_copy(update=values) if values else _NOTHING_SAID, sources
