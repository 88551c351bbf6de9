"""JSON Schemas that others wrote: checking arguments, making an example, and inferring one."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from assaymark.environments.tools import Refused

_TYPES: dict[str, type] = {
    "string": str,
    "boolean": bool,
    "integer": int,
    "number": float,
    "array": list,
    "object": dict,
}
_FORMATS = {
    "date": "2027-03-01",
    "date-time": "2027-03-01T10:00:00Z",
    "email": "ada@firm.example",
    "uri": "https://firm.example/page",
}
_DEEPEST = 6
_LONGEST_FLOAT = 2**53


def types_of(schema: object) -> set[str]:
    """Give the types that a schema allows, or none if it does not say."""
    if not isinstance(schema, dict):
        return set()
    if options := _list(schema.get("anyOf") or schema.get("oneOf")):
        each = list(map(types_of, options))
        return set().union(*each) if all(each) else set()
    named = schema.get("type")
    return {named} if isinstance(named, str) else set(map(str, _list(named)))


def conformed(arguments: Mapping[str, object], schema: Mapping[str, Any]) -> dict[str, Any]:
    """Check the names, types and choices of arguments, but not what is nested within them."""
    properties, required = schema["properties"], schema.get("required", [])
    for name in required:
        if name not in arguments:
            raise Refused(f"Invalid arguments: {name} is missing.")
    values = {}
    for name, value in arguments.items():
        if name not in properties and schema.get("additionalProperties") is False:
            raise Refused(f"Invalid arguments: there is no parameter {name}.")
        if value is not None:
            values[name] = _typed(name, value, properties.get(name))
        elif name in required and "null" not in (types_of(properties.get(name)) or {"null"}):
            raise Refused(f"Invalid arguments: {name} cannot be null.")
    return values


def _typed(name: str, value: object, schema: object) -> object:
    kinds = [kind for kind in _TYPES if kind in types_of(schema)]
    if "number" in kinds and isinstance(value, int) and abs(value) > _LONGEST_FLOAT:
        kinds = ["integer"]  # As a float, a long id would lose its last digits.
    tries = [(_TYPES[kind], strict) for strict in (True, False) for kind in kinds]
    for kind, strict in tries:
        with suppress(msgspec.ValidationError):
            value = msgspec.convert(value, kind, strict=strict)
            break
    else:
        if kinds:
            raise Refused(f"Invalid arguments: {name} must be of type {' or '.join(kinds)}.")
    allowed = _list(schema.get("enum")) if isinstance(schema, dict) else []
    if allowed and value not in allowed:
        raise Refused(f"Invalid arguments: {name} must be one of {allowed}.")
    return value


def example(schema: object, root: Mapping[str, Any], name: str = "", depth: int = 0) -> Any:
    """Make up a value, with only the required fields. `root` holds what references point to."""
    if not isinstance(schema, dict) or depth > _DEEPEST:
        return f"example {name}"
    if isinstance(reference := schema.get("$ref"), str):
        target: Any = root
        for key in reference.split("/")[1:]:
            target = target.get(key) if isinstance(target, dict) else None
        return example(target, root, name, depth + 1)
    if "const" in schema:
        return schema["const"]
    for value in (*_list(schema.get("enum")), *_list(schema.get("examples"))):
        if value is not None:
            return value
    types, fields = types_of(schema), schema.get("properties")
    if isinstance(fields, dict):
        keys = map(str, _list(schema.get("required")))
        return {key: example(fields.get(key), root, key, depth + 1) for key in keys}
    for option in _list(schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")):
        if types_of(option) != {"null"}:
            return example(option, root, name, depth + 1)
    if "array" in types:
        return [example(schema.get("items"), root, name, depth + 1)]
    for kind, plain in (("object", {}), ("integer", 1), ("number", 1), ("boolean", True)):
        if kind in types:
            return schema.get("minimum", plain)
    return _FORMATS.get(str(schema.get("format")), f"example {name}")


def example_arguments(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Make up the required arguments of a tool."""
    fields = parameters.get("properties", {})
    return {
        key: example(fields.get(key), parameters, key) for key in parameters.get("required", [])
    }


def inferred(values: Sequence[object]) -> dict[str, Any]:
    """Give a schema that all these values meet. A field that each of them has is required."""
    values = [value for value in values if value is not None]
    kinds = {kind for kind, held in _TYPES.items() if any(type(v) is held for v in values)}
    if kinds == {"integer", "number"} or kinds == {"integer"}:
        kinds = {"number"}  # Whole amounts so far do not show that a fraction is refused.
    if len(kinds) != 1:
        return {}
    schema: dict[str, Any] = {"type": kinds.pop()}
    if schema["type"] == "array":
        schema["items"] = inferred([item for value in values for item in _list(value)])
    if objects := [value for value in values if isinstance(value, dict)]:
        keys = dict.fromkeys(key for one in objects for key in one)
        schema["properties"] = {key: inferred([one.get(key) for one in objects]) for key in keys}
        schema["required"] = [k for k in keys if all(one.get(k) is not None for one in objects)]
    return schema


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
