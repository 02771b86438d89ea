"""For `due`: where the first review stands, when each activity is reviewed again, and the standing approvals."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ropagate.privacy.model import Category
from ropagate.reports import labels
from ropagate.reports.escape import one_line
from ropagate.reports.inventory import category_of
from ropagate.reports.record.cells import lines
from ropagate.reports.record.formats.text import fact_lines, grid_lines
from ropagate.reports.record.further_fields import changes_cell, due_cell, progress_words
from ropagate.reports.record.lists import approvals_grid
from ropagate.reports.record.model import Provenance
from ropagate.review.due import Due, DueStatus, Progress, due_dates, progress_of
from ropagate.review.flow_status import FlowStatuses
from ropagate.review.standing import StandingApproval, standing_approvals
from ropagate.text import counted


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """Its JSON is this class, field for field."""

    format_version: int = 1
    project: str
    progress: Progress
    # The soonest first.
    activities: tuple[Due, ...]
    standing_approvals: tuple[StandingApproval, ...]
    # Those that the standing approvals name.
    categories: dict[str, Category]
    flows_outside_activities: int


def schedule_of(
    statuses: FlowStatuses, provenance: Provenance, passed: Mapping[str, Sequence[str]] | None = None
) -> Schedule:
    analysis, now, starts = statuses.analysis, provenance.generated_at, provenance.activity_starts
    standing = standing_approvals(statuses.decisions, analysis.policy, now, passed, starts)
    return Schedule(
        project=provenance.project or analysis.project,
        progress=progress_of(statuses.groups, statuses.linked),
        activities=tuple(sorted(due_dates(statuses, now, starts).values(), key=lambda due: due.due_at or now)),
        standing_approvals=tuple(standing),
        categories={each.category: category_of(analysis, each.category) for each in standing},
        flows_outside_activities=sum(len(alike.group.flows) for alike, _ in statuses.by_activity[None]),
    )


def due_text(schedule: Schedule) -> str:
    dues, progress = schedule.activities, progress_words(schedule.progress)
    overdue = sum(due.status is DueStatus.DUE for due in dues)
    text = [f"{progress.capitalize()}. Activities due for review: {overdue} of {len(dues)}."]
    if outside := schedule.flows_outside_activities:
        text.append(f"No activity accounts for {counted(outside, 'flow')}, so none falls due.")
    for due in dues:
        facts = {
            "Next review": due_cell(due),
            "Flows": lines(progress_words(due.progress)),
            "Changed since": changes_cell(due),
        }
        text += ["", one_line(due.activity), *fact_lines(facts)]
    return "\n".join((*text, *grid_lines(approvals_grid(schedule.standing_approvals, schedule.categories))))


def task_sentences(due: Due, standing: Iterable[StandingApproval]) -> str:
    when = f", due on {labels.day_words(due.due_at)}" if due.due_at else ""
    sentences = [f"The regular review of the activity {due.activity}{when}."]
    if due.reviewed_at is None:
        sentences.append("It has not been reviewed as a whole before.")
    elif due.changes:
        sentences += [f"It has changed since {labels.day_words(due.reviewed_at)}.", *due.changes]
    elif due.changes is not None:
        sentences.append(f"Its data, recipients and obligations are as on {labels.day_words(due.reviewed_at)}.")
    if not due.progress.is_complete:
        sentences.append(f"{progress_words(due.progress)}.")
    if count := sum(each.activity == due.activity for each in standing):
        sentences.append(f"It has {counted(count, 'standing approval')}, to renew or to let end.")
    return " ".join(sentences)
