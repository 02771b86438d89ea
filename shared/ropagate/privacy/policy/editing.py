"""Adds marks to a policy's text, and leaves every other character as it is."""

from collections.abc import Iterable, Mapping, Sequence

import yaml

from ropagate.errors import UnusableInput
from ropagate.privacy.policy.file import read_policy
from ropagate.privacy.policy.yaml_writer import scalar
from ropagate.privacy.spelling import squash

_NULL = "tag:yaml.org,2002:null"
# What is added under a key: more keys, or the items of a list.
Addition = Mapping[str, "Addition"] | Sequence[str]


def with_marks(text: str, name: str, columns: Mapping[str, Sequence[str]], not_personal: Sequence[str] = ()) -> str:
    """The result is read again, and refused unless it means what the text meant, with just these marks more."""
    before = read_policy(text.encode(), name)
    added: dict[str, Addition] = {"columns": columns, "not_personal": not_personal}
    edited = _Editor(text).add({"marks": {key: value for key, value in added.items() if value}})
    marked = before.marks.columns | {key: (*before.marks.columns.get(key, ()), *new) for key, new in columns.items()}
    marks = before.marks.model_copy(
        update={"columns": marked, "not_personal": (*before.marks.not_personal, *not_personal)}
    )
    try:
        if read_policy(edited.encode(), name).model_dump() == before.model_copy(update={"marks": marks}).model_dump():
            return edited
    except UnusableInput:
        pass
    raise UnusableInput(
        f"{name} was not changed: marks cannot be added safely to the way that its 'marks' section is written.",
        "Write that section out, without aliases or '<<'. Or leave out --write, and paste the YAML that is printed.",
    )


class _Editor:
    def __init__(self, text: str) -> None:
        self._newline = "\r\n" if "\r\n" in text else "\r" if "\r" in text else "\n"
        self._text = text if not text or text.endswith(("\n", "\r")) else text + self._newline
        self._step = 2
        # Where each edit starts and ends, and what goes there.
        self._edits: list[tuple[int, int, str]] = []

    def add(self, addition: Mapping[str, Addition]) -> str:
        # The policy's reader takes no-break spaces for spaces too.
        documents = yaml.compose_all(self._text.replace("\xa0", " "), Loader=yaml.SafeLoader)
        root = next((each for each in documents if each.tag != _NULL), None)
        if isinstance(root, yaml.MappingNode):
            nested = ((key, value.value[0][0]) for key, value in root.value if _is_block_mapping(value))
            self._step = next((inner.start_mark.column - key.start_mark.column for key, inner in nested), self._step)
            self._into_mapping(root, addition)
        else:
            self._insert_lines(len(self._text), self._block(addition, 0))
        text = self._text
        # Of two edits in one place, the one made first is the deeper one, and has to stay in front.
        for _, (start, end, new) in sorted(enumerate(self._edits), key=lambda each: (-each[1][0], -each[0])):
            text = text[:start] + new + text[end:]
        return text

    def _into_mapping(self, node: yaml.MappingNode, addition: Mapping[str, Addition]) -> None:
        pairs = {str(key.value).strip(): (key, value) for key, value in node.value}
        # The policy's own keys may be spelled in any way. A pattern, which has a dot, is only ever itself.
        pairs |= {name: pair for key, pair in pairs.items() for name in addition if _is_spelling(key, name)}
        for name in filter(pairs.__contains__, addition):
            self._into_value(*pairs[name], addition[name], is_in_flow=bool(node.flow_style))
        new = {name: value for name, value in addition.items() if name not in pairs}
        if new and node.flow_style:
            self._append_in_flow(node, _flow(new)[1:-1])
        elif new:
            self._insert_lines(self._line_after(node), self._block(new, node.value[0][0].start_mark.column))

    def _into_value(self, key: yaml.Node, node: yaml.Node, addition: Addition, *, is_in_flow: bool) -> None:
        start, end = node.start_mark.index, node.end_mark.index
        if node.tag == _NULL and not is_in_flow:
            self._edits.append((start, end, ""))
            self._insert_lines(self._line_after(node), self._block(addition, key.start_mark.column + self._step))
        elif node.tag == _NULL:
            self._edits.append((start, end, _flow(addition) if start < end else f" {_flow(addition)}"))
        elif isinstance(addition, Mapping):
            if isinstance(node, yaml.MappingNode):
                self._into_mapping(node, addition)
        elif isinstance(node, yaml.ScalarNode):
            self._edits.append((start, end, _flow([node.value, *addition])))
        elif isinstance(node, yaml.SequenceNode) and node.flow_style:
            self._append_in_flow(node, _flow(addition)[1:-1])
        else:
            self._insert_lines(self._line_after(node), self._block(addition, node.start_mark.column))

    def _append_in_flow(self, node: yaml.CollectionNode, items: str) -> None:
        at = _last_child(node).end_mark.index if node.value else node.end_mark.index - 1
        self._edits.append((at, at, f", {items}" if node.value else items))

    def _line_after(self, node: yaml.Node) -> int:
        """Comments below a block belong to what follows it, so the block ends with its last value's line."""
        while isinstance(node, yaml.CollectionNode) and not node.flow_style:
            node = _last_child(node)
        return self._text.index(self._newline[-1], node.end_mark.index - 1) + 1

    def _insert_lines(self, at: int, lines: Iterable[str]) -> None:
        self._edits.append((at, at, "".join(line + self._newline for line in lines)))

    def _block(self, addition: Addition, depth: int) -> Iterable[str]:
        indent = " " * depth
        if not isinstance(addition, Mapping):
            yield from (f"{indent}- {scalar(item)}" for item in addition)
            return
        for name, value in addition.items():
            if isinstance(value, Mapping) or name == "not_personal":
                yield f"{indent}{scalar(name)}:"
                yield from self._block(value, depth + self._step)
            else:
                yield f"{indent}{scalar(name)}: {scalar(value[0]) if len(value) == 1 else _flow(value)}"


def _is_spelling(key: str, name: str) -> bool:
    return "." not in name and squash(key) == squash(name)


def _is_block_mapping(node: yaml.Node) -> bool:
    return isinstance(node, yaml.MappingNode) and not node.flow_style


def _last_child(node: yaml.CollectionNode) -> yaml.Node:
    last: yaml.Node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return last


def _flow(addition: Addition) -> str:
    if isinstance(addition, Mapping):
        return "{" + ", ".join(f"{scalar(name)}: {_flow(value)}" for name, value in addition.items()) + "}"
    return f"[{', '.join(map(scalar, addition))}]"
