"""Finds the nodes whose latent code the gate must look at: what a variable, or the warehouse, switches off.

Such code is no use of data until it is switched on, and then the compiled SQL shows it. But its edits are asked about
now, since production may set the variable otherwise, and so is what an uncompiled node may have been switched to.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from ropagate.artifacts.model import Node, Offstage, Project
from ropagate.graph import reach, reversed_edges
from ropagate.lineage.dbt.all_targets import is_disabled_by_run, is_disabled_for_good
from ropagate.lineage.dbt.left_out import LeftOut
from ropagate.lineage.dbt.raw_code import RawCode
from ropagate.review.unchanged import unchanged_nodes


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
    # A package's optional models are switched on by its user, and are asked about then.
    switched_off = {uid for uid in switched_off if offstage.disabled[uid].package == head.name}
    exposures = {
        uid
        for uid, each in offstage.disabled_exposures.items()
        if each != (base.offstage or offstage).disabled_exposures.get(uid)
    }

    def with_branches(nodes: Mapping[str, Node]) -> set[str]:
        return {uid for uid, node in nodes.items() if node.has_query and left_out.has_latent_branches(node)}

    branching = with_branches({uid: node for uid, node in head.nodes.items() if uid in below or uid in uncompiled})
    return Latent(frozenset((below & (branching | switched_off)) | exposures), frozenset(branching & uncompiled))


def _with_disabled(project: Project) -> Project:
    return replace(project, nodes={**(project.offstage or Offstage()).disabled, **project.nodes})
