"""Reads template.yaml as CloudFormation would, far enough to build the same stack on loopback."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml

ACCOUNT = "123456789012"
REGION = "us-east-1"

Properties = dict[str, Any]


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Spells `!Ref X` out as `{"Ref": "X"}`."""


def _long_form(loader: _Loader, tag: str, node: yaml.Node) -> dict[str, Any]:
    is_list = isinstance(node, yaml.SequenceNode)
    value = loader.construct_sequence(node, deep=True) if is_list else loader.construct_scalar(node)
    if tag == "GetAtt":
        value = value.split(".", 1)
    return {tag if tag in ("Ref", "Condition") else f"Fn::{tag}": value}


_Loader.add_multi_constructor("!", _long_form)


def template_path() -> Path:
    """A wheel holds a copy beside this file; an editable install looks at the checkout."""
    here = Path(__file__).resolve()
    packaged = here.with_name("template.yaml")
    return packaged if packaged.exists() else here.parents[3] / "template.yaml"


@cache
def read_template(path: Path) -> dict[str, Any]:
    document: dict[str, Any] = yaml.load(path.read_bytes(), _Loader)
    return document


def physical_name(logical_id: str) -> str:
    """As CloudFormation would name it. Data folders file their messages under these names."""
    name = f"ropagate-{logical_id}"
    return name.lower() if logical_id.endswith("Bucket") else name


class Template:
    def __init__(self, url: str, parameters: Mapping[str, str]) -> None:
        self.url = url
        self._document = read_template(template_path())
        defaults = {name: str(spec.get("Default", "")) for name, spec in self._document["Parameters"].items()}
        pseudo = {"AWS::AccountId": ACCOUNT, "AWS::Region": REGION, "AWS::Partition": "aws"}
        self._values = {**defaults, **parameters, **pseudo}

    def resources(self, kind: str) -> dict[str, Properties]:
        """The resolved properties of each resource of this type, by logical id."""
        return {
            logical_id: self._resolve(resource["Properties"])
            for logical_id, resource in self._document["Resources"].items()
            if resource["Type"] == kind
        }

    def environment(self) -> dict[str, str]:
        """The variables of all functions together, as here they share a process."""
        shared = self._resolve(self._document["Globals"]["Function"])
        merged: dict[str, str] = {}
        for function in (shared, *self.resources("AWS::Serverless::Function").values()):
            merged.update(function.get("Environment", {}).get("Variables", {}))
        return merged

    def _resolve(self, value: Any) -> Any:
        match value:
            case {"Ref": "AWS::NoValue"}:
                return None
            case {"Ref": name}:
                return self._ref(name)
            case {"Fn::GetAtt": [name, attribute]}:
                return self._attribute(name, attribute)
            case {"Fn::Sub": text}:
                return re.sub(r"\$\{(.+?)\}", lambda found: self._substitute(found[1]), text)
            case {"Fn::If": [condition, then, otherwise]}:
                return self._resolve(then if self._resolve(self._document["Conditions"][condition]) else otherwise)
            case {"Fn::Equals": [left, right]}:
                return self._resolve(left) == self._resolve(right)
            case {"Fn::Not": [condition]}:
                return not self._resolve(condition)
            case dict():
                return {key: self._resolve(item) for key, item in value.items()}
            case list():
                return [self._resolve(item) for item in value]
        return value

    def _substitute(self, expression: str) -> str:
        name, _, attribute = expression.partition(".")
        return self._attribute(name, attribute) if attribute else self._ref(name)

    def _ref(self, name: str) -> str:
        if name in self._values:
            return self._values[name]
        if self._document["Resources"][name]["Type"] == "AWS::SQS::Queue":
            return f"{self.url}/{ACCOUNT}/{physical_name(name)}"
        return physical_name(name)

    def _attribute(self, name: str, attribute: str) -> str:
        if attribute == "ApiEndpoint":
            return self.url
        service = self._document["Resources"][name]["Type"].split("::")[1].lower()
        arn = f"arn:aws:{service}:{REGION}:{ACCOUNT}"
        if attribute == "StreamArn":
            return f"{arn}:table/{physical_name(name)}/stream/local"
        return f"{arn}:{physical_name(name)}"
