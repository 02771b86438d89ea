"""What an export is given, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ropagate.lineage.model import Lineage
from ropagate.privacy.model import FORM_RANK, Analysis, ColumnFacts, Form
from ropagate.review.flow_status import FlowStatuses


@dataclass(frozen=True, slots=True)
class ExportInput:
    statuses: FlowStatuses
    lineage: Lineage
    # As dbt wrote it, secrets and all.
    manifest: dict[str, Any] = field(repr=False)
    # dbt's name for the warehouse, or what --dialect says.
    adapter: str = ""
    namespace: str = ""

    @property
    def analysis(self) -> Analysis:
        return self.statuses.analysis


@dataclass(frozen=True, slots=True)
class Exported:
    # One document, or a folder's files by name.
    content: str | Mapping[str, str]
    # For stderr.
    notes: tuple[str, ...] = ()
    # A file in the folder that starts with this is from an earlier export, and goes unless it is written again.
    signature: str = ""


Export = Callable[[ExportInput], Exported]


def forms_by_category(column: ColumnFacts) -> dict[str, Form]:
    """The most exposed form of each."""
    flows = sorted(column.flows, key=lambda flow: (flow.category, -FORM_RANK[flow.form]))
    return {flow.category: flow.form for flow in flows}


def categories_to_tag(column: ColumnFacts) -> list[str]:
    """A tag may mask its column, and a statistic is not what it should hide."""
    return [category for category, form in forms_by_category(column).items() if form is not Form.AGGREGATED]
