"""Which of a model's flows exist on which target."""

from ropagate.lineage.model import OnTarget, Relation
from ropagate.privacy.flows.propagation import Propagation
from ropagate.privacy.model import Form, HeldOnTarget, Origin


def held_on_targets(relation: Relation, spread: Propagation) -> tuple[HeldOnTarget, ...]:
    """Empty if all hold the same."""
    runs: dict[tuple[str, ...], list[OnTarget]] = {}
    for each in relation.on_targets:
        runs.setdefault(each.holds, []).append(each)
    found = tuple(_held(holds, alike, spread) for holds, alike in runs.items())
    return found if len({each[1:] for each in found}) > 1 else ()


def _held(holds: tuple[str, ...], runs: list[OnTarget], spread: Propagation) -> HeldOnTarget:
    forms: dict[tuple[str, Origin], Form] = {}
    for column in (column for run in runs for column in run.columns):
        for (origin, _), arrival in spread.through(column.inputs).items():
            key = column.name.lower(), origin.folded
            if key not in forms or arrival.form.is_wider_than(forms[key]):
                forms[key] = arrival.form
    tested = ({origin.folded for each in run.conditions for origin, _ in spread.through(each.inputs)} for run in runs)
    flows = sorted((*key, form) for key, form in forms.items())
    return HeldOnTarget(holds, tuple(flows), tuple(sorted(set.intersection(*tested))))
