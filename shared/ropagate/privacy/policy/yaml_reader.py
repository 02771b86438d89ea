"""Reads the policy's YAML into plain values, and remembers the line of each.

Every scalar stays text, for its field to interpret: `NO` is Norway, and a phone number keeps its leading zero.
"""

from dataclasses import dataclass, field

import yaml

from ropagate.errors import UnusableInput
from ropagate.privacy.spelling import quoted, squash

MAX_CHARACTERS = 1_000_000
MAX_VALUES = 200_000
MAX_DEPTH = 20

Location = tuple[str | int, ...]

_NULL, _MERGE = "tag:yaml.org,2002:null", "tag:yaml.org,2002:merge"
_SYNTAX_REMEDY = "Indent with spaces, and put quotes around text that holds ': ' or starts with *, @ or %."


@dataclass
class Document:
    name: str
    value: object = None
    _lines: dict[tuple[str, ...], int] = field(default_factory=dict)
    _values_left: int = MAX_VALUES
    _characters_left: int = 4 * MAX_CHARACTERS

    def line_of(self, location: Location) -> int:
        """The line of the value, or else of the nearest one around it."""
        steps = _steps(location)
        return next((self._lines[steps[:end]] for end in range(len(steps), 0, -1) if steps[:end] in self._lines), 1)

    def fault(self, line: int, cause: str, remedy: str) -> UnusableInput:
        return UnusableInput(f"{self.name}, line {line}: {cause}", remedy)

    def build(self, node: yaml.Node, location: Location) -> object:
        self._spend(node, len(location))
        if isinstance(node, yaml.MappingNode):
            pairs = self._pairs(node, len(location))
            return {name: self._build_at(key, value, (*location, name)) for name, (key, value) in pairs.items()}
        if isinstance(node, yaml.SequenceNode):
            return [self._build_at(item, item, (*location, index)) for index, item in enumerate(node.value)]
        if not node.tag.startswith("tag:yaml.org,2002:") or "python/" in node.tag:
            raise self.fault(_line(node), "YAML tags, which start with '!', mean nothing here.", "Write the value out.")
        return None if node.tag == _NULL else node.value

    def _build_at(self, start: yaml.Node, node: yaml.Node, location: Location) -> object:
        self._lines[_steps(location)] = _line(start)
        return self.build(node, location)

    def _pairs(self, node: yaml.MappingNode, depth: int) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for key, value in node.value:
            self._spend(key, depth)
            if key.tag == _MERGE:
                for other in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    self._spend(other, depth)
                    if not isinstance(other, yaml.MappingNode):
                        raise self.fault(_line(key), "'<<' merges only mappings.", "Point it at a mapping's anchor.")
                    merged = self._pairs(other, depth + 1) | merged
            elif not isinstance(key, yaml.ScalarNode):
                raise self.fault(_line(key), "A key must be plain text.", "Put quotes around it. Jinja is not run.")
            elif (name := key.value.strip()) in own:
                cause = f"{quoted(name)} is already given on line {_line(own[name][0])}."
                raise self.fault(_line(key), cause, "Join the two, or remove one.")
            else:
                own[name] = (key, value)
        return merged | own

    def _spend(self, node: yaml.Node, depth: int) -> None:
        """An alias is paid for each time it is used, which bounds both bombs and loops."""
        self._values_left -= 1
        self._characters_left -= len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        if depth > MAX_DEPTH:
            raise self.fault(
                _line(node),
                f"With its aliases written out, the file is nested too deeply: over {MAX_DEPTH} levels.",
                "Check the indentation, and remove aliases that contain each other.",
            )
        if self._values_left < 0 or self._characters_left < 0:
            raise self.fault(
                _line(node),
                f"With its aliases written out, the file passes {MAX_VALUES:,} values.",
                "Remove the aliases that repeat or contain each other.",
            )


def read_yaml(text: str, name: str) -> Document:
    document = Document(name)
    if len(text) > MAX_CHARACTERS:
        raise UnusableInput(f"{name} has over {MAX_CHARACTERS:,} characters.", "Move lists of columns to a CSV import.")
    # Text pasted from a web page is indented with no-break spaces, which YAML takes for letters.
    text = text.replace("\xa0", " ")
    try:
        roots = [root for root in yaml.compose_all(text, Loader=yaml.SafeLoader) if root.tag != _NULL]
    except yaml.MarkedYAMLError as error:
        raise _syntax_fault(document, error) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise document.fault(line, "There is a control character.", "Save the file as plain UTF-8 text.") from None
    except (RecursionError, ValueError, OverflowError):
        raise UnusableInput(f"{name} is nested too deeply, or has a bad escape.", _SYNTAX_REMEDY) from None
    if len(roots) > 1:
        raise document.fault(_line(roots[1]), "A second YAML document starts here.", "Remove the '---' above it.")
    document.value = document.build(roots[0], ()) if roots else None
    return document


def _syntax_fault(document: Document, error: yaml.MarkedYAMLError) -> UnusableInput:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    start = error.context_mark.line + 1 if error.context_mark else line
    context = f", {error.context} from line {start}" if start != line else ""
    return document.fault(line, f"This is not valid YAML ({error.problem}{context}).", _SYNTAX_REMEDY)


def _line(node: yaml.Node) -> int:
    return node.start_mark.line + 1


def _steps(location: Location) -> tuple[str, ...]:
    return tuple(squash(str(step)) or str(step) for step in location)
