"""A plain typed function as a tool: its schema, and the checking of its arguments."""

import inspect
import math
from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeVar, get_type_hints

import docstring_parser
import msgspec

T = TypeVar("T")


class Refused(Exception):  # noqa: N818 - an outcome that the agent is told, not a fault
    """Raised by a tool, before it changes anything, when a business rule forbids the call."""


class Unrecorded(str):
    """What a tool gives in place of a reply that it has no recording of. Each one is counted."""


def find(records: Mapping[str, T], key: str, noun: str) -> T:
    """Look a record up as a forgiving system would, or refuse the call."""
    if key in records:
        return records[key]
    wanted = key.strip().casefold()
    for name, record in records.items():
        if name.casefold() == wanted:
            return record
    raise Refused(f"There is no {noun} {key!r}.")


def filled(record: object, *hidden: str, **changed: object) -> dict[str, object]:
    """Show a record without its empty fields, which cost tokens and say nothing.

    Args:
        record: A dataclass or a mapping.
        hidden: Fields that the agent must not see.
        changed: Fields to add, or to show otherwise.

    Examples:
        >>> filled({"id": "A-1", "note": "", "due": 0, "truth": 7}, "truth", owner="B-2")
        {'id': 'A-1', 'due': 0, 'owner': 'B-2'}
    """
    fields = {**(record if isinstance(record, Mapping) else vars(record)), **changed}
    return {k: v for k, v in fields.items() if k not in hidden and v not in (None, "", [], {}, ())}


class Tool:
    """A function whose first parameter is the state, and whose others an agent supplies.

    Attributes:
        name: The function's name.
        description: Its docstring, up to the first section.
        parameters: The JSON Schema of its arguments, described from the docstring's `Args`.
        schema: The same, encoded.
        writes: It may change the state.
        characters: The length of all that, as a model is sent it.
    """

    def __init__(self, function: Callable[..., object], *, writes: bool) -> None:
        self.name = function.__name__
        self.writes = writes
        self._function = function
        docstring = docstring_parser.parse(
            inspect.getdoc(function) or "", docstring_parser.DocstringStyle.GOOGLE
        )
        self.description = " ".join((docstring.description or "").split())
        if not self.description:
            raise TypeError(f"The tool {self.name} has no docstring, which an agent needs.")
        told = {one.arg_name: " ".join((one.description or "").split()) for one in docstring.params}
        hints = get_type_hints(function, include_extras=True)
        fields: list[Any] = []
        self._optional = set()
        for name, parameter in list(inspect.signature(function).parameters.items())[1:]:
            if name not in hints:
                raise TypeError(f"The parameter {name} of the tool {self.name} has no type.")
            kind = Annotated[hints[name], msgspec.Meta(description=told.get(name))]  # type: ignore[valid-type]
            if parameter.default is parameter.empty:
                fields.append((name, kind))
            else:
                fields.append((name, kind, parameter.default))
                self._optional.add(name)
        self._arguments = msgspec.defstruct(
            "Arguments", fields, kw_only=True, forbid_unknown_fields=True
        )
        (schema,), definitions = msgspec.json.schema_components(
            [self._arguments], ref_template="{name}"
        )
        self.parameters: dict[str, Any] = _inlined(schema, definitions)
        self.schema = msgspec.Raw(msgspec.json.encode(self.parameters))
        self.characters = len(self.name) + len(self.description) + len(self.schema)

    def checked(self, arguments: Mapping[str, object]) -> dict[str, Any]:
        """Convert an agent's arguments to their declared types, or refuse them."""
        given = {k: v for k, v in arguments.items() if v is not None or k not in self._optional}
        try:
            typed = msgspec.convert(given, self._arguments, strict=False)
        except msgspec.ValidationError as error:
            raise Refused(f"Invalid arguments: {error}.") from None
        values = msgspec.structs.asdict(typed)
        if not _ordinary(values.values()):
            raise Refused("Invalid arguments: a number is out of range.")
        return values

    def run(self, state: object, arguments: dict[str, Any]) -> str:
        """Make the call, and give its result as the agent sees it: text as it is, else JSON."""
        result = self._function(state, **arguments)
        if result is None:
            return "Done."
        return result if isinstance(result, str) else msgspec.json.encode(result).decode()


class DeclaredTool(Tool):
    """A tool that comes with its schema. Its function takes the state and the arguments."""

    def __init__(
        self,
        name: str,
        description: str,
        parameters: Mapping[str, Any],
        function: Callable[[Any, dict[str, Any]], object],
        *,
        writes: bool,
    ) -> None:
        self.name = name
        self.writes = writes
        self.description = description
        self._function = lambda state, /, **arguments: function(state, arguments)
        self.parameters = {"type": "object", "properties": {}, **parameters}
        self.schema = msgspec.Raw(msgspec.json.encode(self.parameters))
        self.characters = len(name) + len(description) + len(self.schema)

    def checked(self, arguments: Mapping[str, object]) -> dict[str, Any]:
        """Leave the checking to the function."""
        return dict(arguments)


def _ordinary(values: Any) -> bool:
    """Keep out NaN, which passes every rule written as a comparison, and what would overflow."""
    for value in values:
        if isinstance(value, float | int):
            if not (abs(value) < 1e15 and math.isfinite(value)):
                return False
        elif isinstance(value, list | tuple | dict) and not _ordinary(
            value.values() if isinstance(value, dict) else value
        ):
            return False
    return True


def _inlined(node: Any, definitions: Mapping[str, Any]) -> Any:
    """Resolve references and give every choice a type, as some providers need."""
    if isinstance(node, list):
        return [_inlined(item, definitions) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        target = {key: value for key, value in definitions[node["$ref"]].items() if key != "title"}
        node = target | {key: value for key, value in node.items() if key != "$ref"}
    if isinstance(node.get("enum"), list) and all(isinstance(v, str) for v in node["enum"]):
        node = {"type": "string"} | node
    return {key: _inlined(value, definitions) for key, value in node.items()}
