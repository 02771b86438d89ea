"""A labelled union can have other branches in each variant of a model. Here it gets those of all, end to end."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from msgspec import structs

from ropagate.lineage.model import Column, Constants, Input, Label, Relation
from ropagate.lineage.sql.labels import MOST_BRANCHES

# One variant's version of a union: for each column that labels it, by lower-case name, its constants in each branch.
_Version = Mapping[str, tuple[Constants, ...]]


def with_joint_unions(variants: Sequence[Relation], node: str) -> list[Relation]:
    own = [_versions(variant, node) for variant in variants]
    found = list(variants)
    for union in dict.fromkeys(name for versions in own for name in versions):
        versions = [each.get(union, {}) for each in own]
        distinct = [each for place, each in enumerate(versions) if each not in versions[:place]]
        if len(distinct) > 1:
            found = [_placed(variant, union, distinct, each) for variant, each in zip(found, versions, strict=True)]
    return found


def _versions(variant: Relation, node: str) -> dict[str, dict[str, tuple[Constants, ...]]]:
    versions: dict[str, dict[str, tuple[Constants, ...]]] = {}
    for column in variant.columns:
        for union, sets in column.label.unions if column.label else ():
            if union.startswith(f"{node} "):
                versions.setdefault(union, {})[column.name.lower()] = sets
    return versions


def _size(version: _Version) -> int:
    return max(map(len, version.values()), default=0)


def _placed(variant: Relation, union: str, versions: Sequence[_Version], own: _Version) -> Relation:
    """A route that no longer names the union may stand in any of its branches."""
    start, bits = sum(map(_size, versions[: versions.index(own)])), (1 << _size(own)) - 1
    fits = sum(map(_size, versions)) <= MOST_BRANCHES

    def moved(route: Input) -> Input:
        kept = (each for each in route.branches if each.union != union or (fits and bits))
        branches = (each._replace(mask=(each.mask & bits) << start) if each.union == union else each for each in kept)
        return structs.replace(route, branches=tuple(branches))

    def placed(column: Column) -> Column:
        name, label = column.name.lower(), column.label or Label()
        unions = [each for each in label.unions if each[0] != union]
        if fits and any(name in each for each in versions):
            unions.append((union, tuple(sets for each in versions for sets in each.get(name, [None] * _size(each)))))
        label = Label(label.constants, tuple(unions))
        return structs.replace(
            column, inputs=tuple(map(moved, column.inputs)), label=label if label != Label() else None
        )

    return replace(variant, columns=tuple(map(placed, variant.columns)))


def joint_label(alike: Sequence[Column]) -> Label | None:
    """Of one column, given it in each variant. It labels a union only if it does so in all."""
    labels = [column.label or Label() for column in alike]
    unions = tuple(each for each in labels[0].unions if all(each in label.unions for label in labels))
    sets = [label.constants for label in labels]
    constants = None if None in sets else frozenset().union(*filter(None, sets))
    return Label(constants, unions) if unions or constants is not None else None
