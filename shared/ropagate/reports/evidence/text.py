"""Evidence for a terminal: the totals, and each thing that needs a look."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from ropagate.artifacts.evidence.model import Evidence, Freshness, NodeState, RunEvidence
from ropagate.privacy.model import Analysis
from ropagate.reports.artifacts import artifact_line
from ropagate.reports.escape import one_line
from ropagate.reports.evidence.data import evidence_json

_LINES_SHOWN = 30
_NAMES_SHOWN = 5
_TROUBLE = (
    NodeState.ERRORED,
    NodeState.FAILED,
    NodeState.PARTIAL,
    NodeState.UNKNOWN,
    NodeState.WARNED,
    NodeState.SKIPPED,
)
_QUIET = (Freshness.NOT_CHECKED, Freshness.FRESH)
_EXPOSURE_REASONS = {"failed": "failed or skipped", "stale": "stale", "unconfirmed": "not built or checked here"}


def evidence_text(evidence: Evidence, analysis: Analysis | None) -> str:
    report = evidence_json(evidence, analysis)
    personal = report["personal_data"] or {}
    sections = {
        "Artifacts": list(_artifact_lines(evidence)),
        "Runs": [_run_line(run) for run in evidence.runs]
        or ["None: without run results, nothing is known to have run."],
        "States": list(_state_lines(evidence)),
        "Needs a look": list(_trouble_lines(evidence)),
        "Personal data, built": _personal_lines(report, personal.get("built", [])),
        "Personal data, not built in these runs": _personal_lines(report, personal.get("not_built", [])),
        "Personal data, state unknown": _personal_lines(report, personal.get("unknown", [])),
        "Source freshness": list(_freshness_lines(evidence)),
        "Exposures": list(_exposure_lines(report["exposures"])),
    }
    return "\n\n".join(_section(title, lines) for title, lines in sections.items() if lines)


def _section(title: str, lines: Sequence[str]) -> str:
    shown = [one_line(line) for line in lines[:_LINES_SHOWN]]
    if len(lines) > _LINES_SHOWN:
        shown.append(f"and {len(lines) - _LINES_SHOWN} more, which --format json lists")
    return "\n  ".join([title, *shown])


def _artifact_lines(evidence: Evidence) -> Iterator[str]:
    for record in evidence.artifacts:
        origin = [
            record.command and f"from `{record.command}`",
            record.generated_at and f"at {record.generated_at[:19]}Z",
            record.invocation_id and f"invocation {record.invocation_id[-12:]}",
            f"sha256 {record.sha256[:12]}",
        ]
        yield ", ".join([artifact_line(record), *filter(None, origin)])


def _run_line(run: RunEvidence) -> str:
    facts = [
        f"`{run.command}{' --empty' if run.empty else ''}`" if run.command else "unknown command",
        f"{run.results} results" + (f" ({run.unmatched} for nodes not in this manifest)" if run.unmatched else ""),
        "wall clock unknown" if run.wall_clock_seconds is None else f"wall clock {run.wall_clock_seconds:.1f} s",
        f"sum of node times {run.summed_node_seconds:.1f} s",
    ]
    return f"{run.artifact}: {', '.join(facts)}"


def _state_lines(evidence: Evidence) -> Iterator[str]:
    counts = Counter((node.kind, node.state) for node in evidence.nodes.values())
    for kind in dict.fromkeys(kind for kind, _ in counts):
        yield f"{kind}: " + ", ".join(f"{counts[kind, state]} {state}" for state in NodeState if counts[kind, state])
    for note, count in Counter(node.note for node in evidence.nodes.values() if node.note).most_common():
        yield f"Note on {count}: {note}"


def _trouble_lines(evidence: Evidence) -> Iterator[str]:
    for state in _TROUBLE:
        for uid, node in evidence.nodes.items():
            if node.state is state:
                yield f"{node.kind} {_label(uid)}: {state}" + (f", failures: {node.failures}" if node.failures else "")


def _personal_lines(report: dict[str, Any], unique_ids: Sequence[str]) -> list[str]:
    nodes = report["nodes"]
    return [f"{_label(uid)}: {nodes[uid]['state']} ({', '.join(nodes[uid]['personal_data'])})" for uid in unique_ids]


def _freshness_lines(evidence: Evidence) -> Iterator[str]:
    """Trouble comes first, so that a long list cannot hide it."""
    sources = evidence.sources
    yield from (f"{_label(uid)}: {each.freshness}" for uid, each in sources.items() if each.freshness not in _QUIET)
    for freshness in _QUIET:
        if unique_ids := [uid for uid, source in sources.items() if source.freshness == freshness]:
            yield f"{_names(unique_ids)}: {freshness}"


def _exposure_lines(exposures: dict[str, dict[str, list[str]]]) -> Iterator[str]:
    for uid in sorted(exposures, key=lambda uid: [not exposures[uid][reason] for reason in _EXPOSURE_REASONS]):
        yield f"{_label(uid)}: {_standing(exposures[uid])}"


def _standing(reasons: dict[str, list[str]]) -> str:
    found = [f"{words}: {_names(reasons[key])}" for key, words in _EXPOSURE_REASONS.items() if reasons[key]]
    return "; ".join(found) or "nothing that it reads is failed, stale or unbuilt"


def _names(unique_ids: Sequence[str]) -> str:
    more = len(unique_ids) - _NAMES_SHOWN
    return ", ".join(map(_label, unique_ids[:_NAMES_SHOWN])) + (f" and {more} more" if more > 0 else "")


def _label(unique_id: str) -> str:
    return unique_id.split(".", 2)[-1]
