"""Finds the nodes whose latent code the gate must look at: what a variable, or the warehouse, switches off.

Such code is no use of data until it is switched on, and then the compiled SQL shows it. But its edits are asked about
now, since production may set the variable otherwise, and so is what an uncompiled node may have been switched to.
"""

from dataclasses import replace
from typing import NamedTuple

from ropagate.artifacts.model import Node, Offstage, Project
from ropagate.graph import reach, reversed_edges
from ropagate.lineage.dbt.all_targets import is_disabled_by_run, is_disabled_for_good
from ropagate.lineage.dbt.left_out import LeftOut
from ropagate.lineage.dbt.raw_code import RawCode
from ropagate.review.unchanged import unchanged_nodes
from ropagate.review.variables import edited_variables, variables_in


class Latent(NamedTuple):
    # To be looked at in both builds.
    edited: frozenset[str]
    # To be looked at in the head alone: nothing shows that its variables are still the base's.
    uncompiled: frozenset[str]


def latent_nodes(base: Project, head: Project, uncompiled: frozenset[str]) -> Latent:
    before, after = _with_disabled(base), _with_disabled(head)
    edited = after.nodes.keys() - unchanged_nodes(before, after)
    below = reach(edited, reversed_edges({uid: node.parents for uid, node in after.nodes.items()}))
    left_out, offstage = LeftOut(after, RawCode(after)), head.offstage or Offstage()
    switched_off = {
        uid
        for uid, node in offstage.disabled.items()
        if node.has_query and not is_disabled_by_run(node) and not is_disabled_for_good(node)
    }
    exposures = {
        uid
        for uid, each in offstage.disabled_exposures.items()
        if each != (base.offstage or offstage).disabled_exposures.get(uid)
    }

    def has_branches(node: Node) -> bool:
        return node.has_query and left_out.has_latent_branches(node)

    # A package's options are switched on by its user, and are asked about then.
    own = {uid for uid in below if after.nodes[uid].package == head.name}
    branching = {uid for uid in own & head.nodes.keys() if has_branches(head.nodes[uid])}
    switched = (head.nodes[uid] for uid in uncompiled if _may_be_switched(head.nodes[uid], base, head))
    return Latent(
        frozenset(branching | (own & switched_off) | exposures),
        frozenset(node.unique_id for node in switched if has_branches(node)),
    )


def _may_be_switched(node: Node, base: Project, head: Project) -> bool:
    if (edited := edited_variables(base, head)) is None:
        return node.package == head.name
    return bool(edited) and not variables_in(head, node, [node.raw_code]).isdisjoint(edited)


def _with_disabled(project: Project) -> Project:
    return replace(project, nodes={**(project.offstage or Offstage()).disabled, **project.nodes})
