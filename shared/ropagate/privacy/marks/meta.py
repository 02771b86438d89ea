"""Reads the meta and tags of one column or node."""

from collections.abc import Iterator, Mapping

from pydantic import ValidationError

from ropagate.artifacts.model import DocumentedColumn
from ropagate.privacy.category_names import UNSPECIFIED
from ropagate.privacy.marks.classes import category_of_fideslang
from ropagate.privacy.marks.meta_keys import Role, mistyped_key
from ropagate.privacy.marks.meta_values import Note, Said, Vocabulary, is_false
from ropagate.privacy.policy.file import faults
from ropagate.privacy.policy.legal_terms import MECHANISMS
from ropagate.privacy.policy.model import Obligations
from ropagate.privacy.spelling import quoted, squash, words

_DEEPEST = 4
# What `data_category: finance` or `classification: high` says is not about people.
_VAGUE_LEVELS = frozenset({UNSPECIFIED, "financial", "behaviour", "free_text", "location", "person_id", "image"})


def read_column(column: DocumentedColumn, vocabulary: Vocabulary, said: Said) -> None:
    read_meta(column.meta, vocabulary, said)
    read_tags(column.tags, vocabulary, said)
    for classifier in column.classifiers:
        _read_level(classifier, vocabulary, said)
    for tag in column.policy_tags:
        if not vocabulary.read_own(tag, said) and not _read_level(tag.rpartition("/")[2], vocabulary, said):
            note = f"The policy tag '{tag[:200]}' marks nothing until the policy's marks.spellings says what it means."
            said.notes.append(("unmapped_policy_tag", note))


def read_tags(tags: tuple[str, ...], vocabulary: Vocabulary, said: Said) -> None:
    for tag in tags:
        if not vocabulary.read_tag(tag, said) and squash(tag) == "sensitive":
            said.categories.add(UNSPECIFIED)


def read_meta(meta: Mapping[str, object], vocabulary: Vocabulary, said: Said, within: tuple[str, ...] = ()) -> None:
    for key, value in meta.items():
        if within and _is_tag_list(within[-1]) and not _texts(value):
            read_bare_tag(key, vocabulary, said)
            continue
        if value is None or _read_own_pair(key, value, vocabulary, said):
            continue
        # In `gdpr: {category: email}`, the inner key is short for `gdpr_category`.
        known = (within and vocabulary.keys.get(squash(f"{within[-1]}_{key}"))) or vocabulary.keys.get(squash(key))
        if known := known or _through_slip(key, vocabulary, said):
            role, name = known
            if isinstance(value, Mapping) and role in (Role.FLAG, Role.GROUP, Role.CATEGORY, Role.LEVEL):
                _read_group(key, role, value, vocabulary, said, within)
            else:
                _read_value(role, name, value, vocabulary, said)
        elif within and words(key)[:1] in (("class",), ("pii",)) and not is_false(value):
            _read_level(key, vocabulary, said)


def listed_columns(meta: Mapping[str, object], vocabulary: Vocabulary) -> Iterator[tuple[str, str]]:
    """The columns that a node's `pii_columns` names, each with the word for its category."""
    for key, value in meta.items():
        if vocabulary.keys.get(squash(key), (None,))[0] is Role.COLUMN_LIST:
            if isinstance(value, Mapping):
                yield from ((name, word) for name, given in value.items() for word in _texts(given))
            else:
                names = (name.strip() for text in _texts(value) for name in text.split(","))
                yield from ((name, UNSPECIFIED) for name in names if name)


def obligations_of(written: Mapping[str, object]) -> tuple[Obligations | None, list[Note]]:
    """A value that cannot be read is left out with a note, and the others still count."""
    values = _with_one_transfer(written)
    notes: list[Note] = []
    while values:
        try:
            return Obligations.model_validate(values), notes
        except ValidationError as error:
            (name, *_), text = next(faults(error))
            notes.append(("bad_obligation", f"{name} is not counted: {text}"))
            del values[str(name)]
    return None, notes


def _with_one_transfer(written: Mapping[str, object]) -> dict[str, object]:
    """Joins `transfer_country` and `transfer_mechanism` with `transfer`, which may be a flag or either of them."""
    values = {name: value for name, value in written.items() if not name.startswith("transfer_")}
    parts = {name.removeprefix("transfer_"): value for name, value in written.items() if name not in values}
    given = values.get("transfer", True)
    if parts and ("country" in parts or not is_false(given)):
        if isinstance(given, str) and squash(given) not in ("true", "yes") and not is_false(given):
            parts.setdefault("mechanism" if MECHANISMS.find(given) else "country", given)
        values["transfer"] = {**given, **parts} if isinstance(given, Mapping) else parts
    if squash(str(parts.get("country", ""))) == "none":
        values["transfer"] = "none"
    return values


def _is_tag_list(key: str) -> bool:
    return words(key)[-1:] == ("tags",)


def read_bare_tag(tag: str, vocabulary: Vocabulary, said: Said) -> None:
    """A warehouse's tag need not have a value: `pii: ""` says that the column has the tag `pii`."""
    role, name = vocabulary.keys.get(squash(tag), (None, ""))
    if role in (Role.FLAG, Role.HEALTH_FLAG):
        _read_text(role, name, "true", vocabulary, said)
    elif words(tag)[:1] == ("class",):
        _read_level(tag, vocabulary, said)
    else:
        vocabulary.read_tag(tag, said)


def _read_own_pair(key: str, value: object, vocabulary: Vocabulary, said: Said) -> bool:
    if not vocabulary.has_own_spellings or isinstance(value, Mapping):
        return False
    matches = [vocabulary.read_own(f"{key}={text}", said) for text in _texts(value) if squash(text)]
    return bool(matches) and all(matches)


def _through_slip(key: str, vocabulary: Vocabulary, said: Said) -> tuple[Role, str] | None:
    meant = mistyped_key(key)
    if meant is None:
        return None
    role, name = vocabulary.keys[squash(meant)]
    # A slip may add a mark, but must not end a flow.
    counts = role is not Role.CLAIM
    effect = "It counts as that." if counts else "Until then it claims nothing."
    said.notes.append(("mistyped_key", f"{quoted(key)} is not a known key. Did you mean '{meant}'? {effect}"))
    return (role, name) if counts else None


def _read_group(
    key: str, role: Role, group: Mapping[str, object], vocabulary: Vocabulary, said: Said, within: tuple[str, ...]
) -> None:
    if len(within) < _DEEPEST:
        read_meta(group, vocabulary, said, (*within, key))
    if role is Role.CATEGORY or (role is Role.FLAG and squash(key) != "gdpr"):
        switches = [value for name, value in group.items() if squash(name) in ("enabled", "value", "flag")]
        for value in switches or ([] if said.denied or not group else [True]):
            _read_value(Role.FLAG, key, value, vocabulary, said)


def _read_value(role: Role, name: str, value: object, vocabulary: Vocabulary, said: Said) -> None:
    if role is Role.OBLIGATION:
        _read_obligation(name, value, said)
    elif role is Role.CLAIM:
        _read_claim(name, value, said)
    elif role is Role.MASKING and isinstance(value, Mapping):
        # Only the function's own name tells what it hides: not its schema, nor the columns that it consults.
        _read_text(role, name, str(value.get("function") or "mask").rpartition(".")[2], vocabulary, said)
    else:
        for text in _texts(value):
            _read_text(role, name, text, vocabulary, said)


def _read_text(role: Role, name: str, text: str, vocabulary: Vocabulary, said: Said) -> None:
    if role in (Role.CATEGORY, Role.FLAG):
        # Much personal data is not sensitive, so `sensitive: false` denies nothing.
        if not ("sensitive" in name and is_false(text)):
            vocabulary.read_category(text, said, is_flag=role is Role.FLAG)
    elif role is Role.LEVEL:
        _read_level(text, vocabulary, said)
    elif role is Role.GROUP:
        vocabulary.read_tag(text, said)
    elif role is Role.HEALTH_FLAG and not is_false(text):
        said.categories.add("health")
    elif role is Role.MASKING and not is_false(text) and not vocabulary.read_own(text, said):
        named = {vocabulary.find(word) for word in words(text)} - _VAGUE_LEVELS
        said.implied |= {category for category in named if category} or {UNSPECIFIED}


def _read_level(text: str, vocabulary: Vocabulary, said: Said) -> bool:
    if vocabulary.read_tag(text, said):
        return True
    # A bare `user` is as often a level or a topic.
    if "." in text and (category := category_of_fideslang(text, vocabulary.find)):
        said.categories.add(category)
        return True
    category = vocabulary.find(text)
    if category is None or (category in _VAGUE_LEVELS and words(text)[0] != "class"):
        return False
    said.categories.add(category)
    return True


def _read_claim(key: str, value: object, said: Said) -> None:
    if is_false(value):
        return
    if isinstance(value, str) and squash(value) not in ("", "true", "yes"):
        said.anonymised = " ".join(value.split())
        said.denies_trace = key == "gdpr_not_personal"
    else:
        note = f"{key} needs the reason as its value. Without one it claims nothing."
        said.notes.append(("claim_without_reason", note))


def _read_obligation(name: str, value: object, said: Said) -> None:
    if name in ("retention_months", "retention_years"):
        unit = name.removeprefix("retention_")
        name, value = "retention_days", value if str(value)[-1:].isalpha() else f"{value} {unit}"
    if isinstance(value, list) and (name == "purpose" or len(value) == 1) and all(isinstance(v, str) for v in value):
        value = "; ".join(sorted(value))
    if value != "" and said.obligations.setdefault(name, value) != value:
        said.notes.append(("bad_obligation", f"{name} is given twice, under different keys. The first one counts."))


def _texts(value: object) -> list[str]:
    items = value if isinstance(value, list | tuple) else [value]
    return [text for item in items if item is not None and (text := str(item).strip())]
