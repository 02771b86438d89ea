"""One origin's data in one column, and what a route does to it."""

from collections.abc import Iterable

from msgspec import Struct

from ropagate.lineage.model import Branches, ColumnRef, FieldPath, Input, Transform
from ropagate.privacy.model import FORM_RANK, Form, Origin

_FORM_OF = {
    Transform.COPIED: Form.RAW,
    Transform.CARRIED: Form.RAW,
    Transform.PACKED: Form.RAW,
    Transform.COMPUTED: Form.DERIVED,
    Transform.DIGESTED: Form.PSEUDONYMISED,
}
# A model that nests its own column on each run would otherwise never settle.
_DEEPEST_FIELD = 16

# By labelled union, the branches in whose rows the data stands. It may stand in any branch of the others.
Masks = tuple[tuple[str, int], ...]


class Arrival(Struct, frozen=True, cache_hash=True, gc=False):
    """One origin's data in one column or field, over all routes."""

    form: Form
    via: ColumnRef | None = None
    hops: int = 0
    logic: frozenset[int] = frozenset()
    whole_logic: frozenset[int] = frozenset()
    feeders: frozenset[ColumnRef] = frozenset()
    masks: Masks = ()
    # The fields of the origin that were taken out of it. The empty path is all of it.
    parts: frozenset[FieldPath] = frozenset([()])

    def joined(self, other: "Arrival") -> "Arrival":
        kept = other if (FORM_RANK[other.form], other.hops) < (FORM_RANK[self.form], self.hops) else self
        others = dict(other.masks) if self.masks else None
        return Arrival(
            kept.form,
            kept.via,
            kept.hops,
            self.logic | other.logic,
            self.whole_logic | other.whole_logic,
            self.feeders | other.feeders,
            tuple([(union, mask | others[union]) for union, mask in self.masks if union in others]) if others else (),
            self.parts | other.parts,
        )


Place = tuple[Origin, FieldPath]
Contents = dict[Place, Arrival]


def gather(contents: Contents, arrivals: Iterable[tuple[Place, Arrival]]) -> Contents:
    for place, arrival in arrivals:
        contents[place] = contents[place].joined(arrival) if place in contents else arrival
    return contents


def masks_after(earlier: Masks, branches: Iterable[Branches]) -> Masks | None:
    """None if the route takes no row that holds the data."""
    known, masks = dict(earlier), []
    for union, mask, is_in_place in branches:
        left = mask & known.get(union, -1)
        if not left:
            return None
        if is_in_place and left != -1:
            masks.append((union, left))
    return tuple(masks)


def landing(path: FieldPath, route: Input) -> FieldPath | None:
    """Where data held at `path` of the input ends up in the output; None if the route reads another field."""
    shared = min(len(path), len(route.field))
    if path[:shared] != route.field[:shared]:
        return None
    kept = path[len(route.field) :] if route.transform <= Transform.CARRIED else ()
    return (route.into + kept)[:_DEEPEST_FIELD]


def parts_after(earlier: frozenset[FieldPath], route: Input) -> frozenset[FieldPath]:
    return frozenset((part + route.field)[:_DEEPEST_FIELD] for part in earlier)


def form_after(earlier: Form, route: Input) -> Form:
    if route.transform is Transform.UNTRACED:
        # Code that cannot be seen may undo a hash by a join, but cannot get people back out of a statistic.
        return Form.AGGREGATED if earlier is Form.AGGREGATED else Form.ASSUMED
    if earlier is Form.ASSUMED:
        return earlier
    if route.transform is Transform.DECRYPTED:
        return earlier if earlier is Form.AGGREGATED else Form.DERIVED
    own = _FORM_OF[max(route.transform, Transform.COMPUTED) if route.groupings else route.transform]
    return own if earlier.is_wider_than(own) else earlier
