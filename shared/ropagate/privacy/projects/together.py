"""Links several projects whose artifacts are all at hand."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from ropagate.artifacts.model import Project
from ropagate.lineage.model import Cache
from ropagate.privacy.analyse import Analyser
from ropagate.privacy.flows.tracing import trace_marks
from ropagate.privacy.policy.bundle import PolicyBundle
from ropagate.privacy.projects.model import Published
from ropagate.privacy.projects.publish import publish

Summarise = Callable[[Analyser, str], Published]


def settled(
    builds: Mapping[str, tuple[Project, PolicyBundle]], cache: Cache | None = None, summarise: Summarise = publish
) -> dict[str, PolicyBundle]:
    """Each project's bundle with the others' summaries, made again until none of them changes."""
    if len(builds) < 2:
        return {name: rules for name, (_, rules) in builds.items()}
    summaries = {name: Published(name) for name in builds}

    def bundle(name: str) -> PolicyBundle:
        return replace(builds[name][1], others=tuple(each for each in summaries.values() if each.project != name))

    stale = list(builds)
    while stale:
        name = stale.pop(0)
        summary = summarise(Analyser(trace_marks(builds[name][0], bundle(name), cache)), name)
        if summary != summaries[name]:
            summaries[name], outline = summary, summary.outline
            stale += [
                each for each in builds if each not in (name, *stale) and outline.touches(summaries[each].outline)
            ]
    return {name: bundle(name) for name in builds}
