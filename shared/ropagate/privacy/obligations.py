"""Binds a flow to its obligations, once for each activity that it belongs to."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Literal

from ropagate.privacy.model import Analysis, Flow, Table
from ropagate.privacy.policy.model import Obligations

# With the category, which every flow has, these are the five obligations.
REQUIRED = ("legal_basis", "purpose", "retention_days", "transfer")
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


@dataclass(frozen=True, slots=True)
class Binding:
    # None for data outside any activity.
    activity: str | None
    obligations: Obligations
    sources: Mapping[str, StatedBy] = field(default_factory=dict)
    data_subjects: tuple[str, ...] = ()
    recipients: tuple[Recipient, ...] = ()

    @property
    def missing(self) -> tuple[str, ...]:
        return tuple(name for name in REQUIRED if getattr(self.obligations, name) is None)

    @property
    def basis_is_proposal(self) -> bool:
        """The basis on which data was collected is no permission for another use."""
        return self.sources.get("legal_basis") is StatedBy.ORIGIN

    def decided(self, supplied: Obligations) -> "Binding":
        values = declared_values(supplied)
        return replace(
            self,
            obligations=self.obligations.model_copy(update=values),
            sources={**self.sources, **dict.fromkeys(values, StatedBy.DECISION)},
        )


def declared_values(obligations: Obligations | None) -> dict[str, object]:
    if obligations is None:
        return {}
    return {name: value for name in _FIELDS if (value := getattr(obligations, name)) is not None}


def bind(analysis: Analysis, flow: Flow) -> tuple[Binding, ...]:
    table = analysis.tables[flow.node]
    own = table.columns[flow.column].obligations if flow.column in table.columns else None
    return bind_table(analysis, table, flow.category, own, origin_obligations(analysis, flow))


def origin_obligations(analysis: Analysis, flow: Flow) -> Obligations | None:
    columns = analysis.tables[flow.origin.node].columns
    column = columns.get(flow.origin.column) or columns.get(flow.origin.column.partition(".")[0])
    return column.obligations if column else None


def bind_table(
    analysis: Analysis, table: Table, category: str, own: Obligations | None = None, origin: Obligations | None = None
) -> tuple[Binding, ...]:
    bindings = []
    for name in table.activities or (None,):
        activity = analysis.policy.activities[name] if name else None
        obligations, sources = _first_said(
            (
                (StatedBy.COLUMN, own),
                (StatedBy.ACTIVITY, activity),
                (StatedBy.ORIGIN, origin),
                (StatedBy.CATEGORY, analysis.policy.categories.get(category)),
            )
        )
        recipients = (
            *(Recipient(analysis.exposures[exposure].name, "exposure") for exposure in table.exposures),
            *(Recipient(grantee, "grantee") for grantee in table.grantees),
            *(Recipient(party.name, "party", party.outside) for party in (activity.recipients if activity else ())),
        )
        bindings.append(Binding(name, obligations, sources, activity.data_subjects if activity else (), recipients))
    return tuple(bindings)


def _first_said(layers: Iterable[tuple[StatedBy, Obligations | None]]) -> tuple[Obligations, dict[str, StatedBy]]:
    values: dict[str, object] = {}
    sources: dict[str, StatedBy] = {}
    for source, layer in layers:
        for name, value in declared_values(layer).items():
            if name not in values:
                values[name], sources[name] = value, source
    return _NOTHING_SAID.model_copy(update=values) if values else _NOTHING_SAID, sources
