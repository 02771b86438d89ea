"""A reviewer's answer to an open item, and the values that it gives a binding."""

from collections.abc import Iterable

from pydantic import AwareDatetime

from ropagate.privacy.obligations import Binding, StatedBy, declared_values, lacks, parts_of
from ropagate.privacy.policy.model import Obligations, Strict
from ropagate.review.activity_names import ActivityTrace


class Answer(Strict):
    """Fills the gaps of every flow of one category in one activity, and approves none of them."""

    activity: str | None
    category: str
    obligations: Obligations
    reviewer: str
    reason: str
    answered_at: AwareDatetime
    # Stated values that were at fault. The answer stands in for them until they change.
    corrects: tuple[Obligations, ...] = ()
    trace: ActivityTrace | None = None

    def values_for(self, binding: Binding, answered: Iterable[str] = ()) -> dict[str, object]:
        """It outranks what is only inherited, and the fields that earlier answers gave."""
        yielding = {*answered, *(name for name, source in binding.sources.items() if source in _INHERITED)}
        return {
            name: value
            for name, value in declared_values(self.obligations).items()
            if lacks(binding.obligations, name)
            or not yielding.isdisjoint(parts_of(name))
            or any(says_the_same(faulty, binding.obligations, name) for faulty in self.corrects)
        }


_INHERITED = (StatedBy.ORIGIN, StatedBy.CATEGORY)


def says_the_same(one: Obligations, other: Obligations, name: str) -> bool:
    return all(getattr(one, part) == getattr(other, part) for part in parts_of(name))
