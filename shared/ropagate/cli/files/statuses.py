"""How far each flow of a build is reviewed, by the decision files."""

from collections.abc import Sequence
from pathlib import Path

from ropagate.cli.files.decisions import decisions_folder, read_decisions
from ropagate.cli.files.inputs import analyse_target
from ropagate.review.flow_status import FlowStatuses


def flow_statuses_of(target: Path, policy: Path | None, others: Sequence[Path] = ()) -> FlowStatuses:
    return FlowStatuses(analyse_target(target, policy, others), read_decisions(decisions_folder(target, policy)))
