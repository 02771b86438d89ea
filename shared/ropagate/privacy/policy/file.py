"""Turns what people wrote into a `Policy` or `Obligations`, or into an error that says where and what to mend."""

from collections.abc import Iterator, Mapping

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ropagate.artifacts.decode import decode_text
from ropagate.errors import UnusableInput
from ropagate.privacy.policy.model import FROM_FILE, Obligations, Policy
from ropagate.privacy.policy.typed import KeyFault
from ropagate.privacy.policy.yaml_reader import Location, read_yaml
from ropagate.privacy.spelling import quoted

_MOST_FAULTS = 10
_MAPPING = "This must be a mapping: lines of 'key: value'."
_EXPECTED = {
    "model_type": _MAPPING,
    "dict_type": _MAPPING,
    "tuple_type": "This must be a list.",
    "bool_type": "This must be true or false.",
    "bool_parsing": "This must be true or false.",
    "int_type": "This must be a whole number.",
    "int_parsing": "This must be a whole number.",
}


def read_policy(data: bytes, name: str = "ropagate.yml") -> Policy:
    document = read_yaml(decode_text(data, name) if data else "", name)
    values = document.value
    if isinstance(values, dict):
        # Keys that start with `x-` hold anchors, as in Compose files.
        values = {key: value for key, value in values.items() if not key.startswith("x-") and key != "$schema"}
    try:
        return Policy.model_validate(values, context=FROM_FILE)
    except ValidationError as error:
        found = sorted((document.line_of(location), _sentence(location, text)) for location, text in faults(error))
        lines = [f"{name}, line {line}: {sentence}" for line, sentence in found[:_MOST_FAULTS]]
        if len(found) > _MOST_FAULTS:
            lines.append(f"There are {len(found) - _MOST_FAULTS} more.")
        raise UnusableInput("\n".join(lines), "Mend the policy. docs/policy.md lists every key.") from None


def read_obligations(values: Mapping[str, object]) -> Obligations:
    try:
        return Obligations.model_validate(values)
    except ValidationError as error:
        cause = " ".join(_sentence(location, text) for location, text in faults(error))
        raise UnusableInput(cause, "Mend the value and try again.") from None


def faults(error: ValidationError) -> Iterator[tuple[Location, str]]:
    return (_fault(details) for details in error.errors(include_url=False))


def _fault(details: ErrorDetails) -> tuple[Location, str]:
    location, cause = details["loc"], details.get("ctx", {}).get("error")
    if isinstance(cause, KeyFault):
        return (*location, cause.key), str(cause)
    if cause:
        return location, str(cause)
    if details["type"] == "missing":
        return location[:-1], f"{quoted(location[-1])} is missing."
    return location, _EXPECTED.get(details["type"], f"{details['msg']}.")


def _sentence(location: Location, text: str) -> str:
    path = ".".join(step[:80] for step in location if isinstance(step, str))
    return f"{path}: {text}" if path else text
