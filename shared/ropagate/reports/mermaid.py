"""Draws paths as a Mermaid flowchart."""

from collections.abc import Iterable

from ropagate.reports.escape import mermaid_label

# From, to, and what is written on the arrow.
Arrow = tuple[str, str, str]


def flowchart(arrows: Iterable[Arrow], alone: Iterable[str] = ()) -> str:
    distinct = list(dict.fromkeys(arrows))
    boxes = dict.fromkeys([*(box for start, end, _ in distinct for box in (start, end)), *alone])
    ids = {box: f"n{number}" for number, box in enumerate(boxes)}
    lines = ["flowchart LR", *(f'  {ids[box]}["{mermaid_label(box)}"]' for box in boxes)]
    for start, end, label in distinct:
        arrow = f'-- "{mermaid_label(label)}" -->' if label else "-->"
        lines.append(f"  {ids[start]} {arrow} {ids[end]}")
    return "\n".join(lines)
