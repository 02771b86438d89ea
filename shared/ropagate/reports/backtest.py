"""What the gate would have asked at each step of a history."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ropagate.reports.check.verdict import Json, question_json
from ropagate.reports.escape import one_line
from ropagate.review.backtest import Step
from ropagate.text import counted


def _totals(steps: Sequence[Step]) -> dict[str, int]:
    asked = [len(step.stopping) for step in steps]
    return {
        "steps": len(steps),
        "stopped": sum(map(bool, asked)),
        "unusable": sum(bool(step.problem) for step in steps),
        "questions": sum(asked),
        "most_in_one_step": max(asked, default=0),
        "changes": sum(len(question.changes) for step in steps for question in step.stopping),
    }


def _kinds(steps: Sequence[Step]) -> Counter[str]:
    """How many questions have a change of each kind."""
    questions = (question for step in steps for question in step.stopping)
    return Counter(kind for question in questions for kind in {change.kind for change in question.changes})


def backtest_json(steps: Sequence[Step]) -> Json:
    return {
        "format_version": 1,
        "steps": [
            {
                "base": each.base,
                "head": each.head,
                "problem": each.problem or None,
                "questions": list(map(question_json, each.questions)),
            }
            for each in steps
        ],
        "totals": {**_totals(steps), "kinds": dict(_kinds(steps).most_common())},
    }


def backtest_text(steps: Sequence[Step]) -> str:
    totals = _totals(steps)
    lines = [line for step in steps for line in _lines(step)]
    lines += [
        "",
        f"The gate would have stopped {totals['stopped']:,} of {counted(totals['steps'], 'step')}, with "
        f"{counted(totals['questions'], 'question')} about {counted(totals['changes'], 'change')}: "
        f"at most {totals['most_in_one_step']:,} in one step.",
    ]
    if kinds := _kinds(steps).most_common():
        lines.append(f"Questions by kind of change: {', '.join(f'{kind} {count:,}' for kind, count in kinds)}.")
    if totals["unusable"]:
        lines.append(f"{counted(totals['unusable'], 'step')} could not be judged.")
    return "\n".join(lines)


def _lines(step: Step) -> Iterator[str]:
    outcome = "not judged" if step.problem else counted(len(step.stopping), "question") if step.stopping else "passed"
    yield one_line(f"{step.base} → {step.head}: {outcome}")
    if step.problem:
        yield f"  {one_line(step.problem)}"
    yield from (f"  • {one_line(each.summary)} ({counted(len(each.changes), 'change')})" for each in step.stopping)
