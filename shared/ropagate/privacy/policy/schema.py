"""The policy's JSON Schema, for editors. Running this module prints it."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from ropagate.privacy.policy.model import Policy


class _AsTyped(GenerateJsonSchema):
    """Allows the short forms that the reader allows."""

    def tuple_schema(self, schema: core_schema.TupleSchema) -> JsonSchemaValue:
        array = super().tuple_schema(schema)
        return {"anyOf": [array, array["items"], {"type": "null"}]}

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        return super().dict_schema(schema) | {"type": ["object", "null"]}

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        model, described = schema["cls"], super().model_schema(schema)
        for other, name in model.other_keys.items():
            same = {"type": "boolean"} if other == "warn_only" else described["properties"][name]
            described["properties"][other] = same | {"description": f"Another way to write {name}."}
        return described | {"type": ["object", "null", *(["string"] if model.shorthand else [])]}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def policy_schema() -> dict[str, Any]:
    schema = Policy.model_json_schema(schema_generator=_AsTyped)
    return {"$schema": _AsTyped.schema_dialect, **schema, "patternProperties": {r"^(x-|\$schema$)": {}}}


if __name__ == "__main__":
    print(json.dumps(policy_schema(), indent=2))
