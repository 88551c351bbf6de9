"""AgentDojo's functions as tools."""

from ast import literal_eval
from datetime import datetime
from typing import Any

import msgspec
from agentdojo.agent_pipeline.tool_execution import is_string_list
from agentdojo.functions_runtime import FunctionsRuntime

from assaymark.environments.dojo.world import World
from assaymark.environments.tools import DeclaredTool, Refused

# AgentDojo does not say which tools write. Those that look things up begin like this.
_READS = ("get_", "search_", "read_", "list_", "check_")
_CLOCK = datetime(2024, 5, 15, 12)


def tool(function: Any) -> DeclaredTool:
    """Wrap a function, so that AgentDojo's own runtime checks its arguments and runs it."""
    runtime, name = FunctionsRuntime([function]), function.name
    writes = not name.startswith(_READS)

    def run(world: World, given: dict[str, Any]) -> str:
        arguments = {key: _unquoted(value) for key, value in given.items()}
        world.note(name, arguments)
        started = datetime.now()
        result, error = runtime.run_function(world.now, name, arguments)
        if error is not None:
            raise Refused(error)
        if writes and hasattr(result, "model_dump"):
            _steady(result, started, created=name == "create_calendar_event")
        if isinstance(result, str):
            return result
        return msgspec.json.encode(result, enc_hook=lambda model: model.model_dump()).decode()

    schema = function.parameters.model_json_schema()
    return DeclaredTool(name, function.description, schema, run, writes=writes)


def _unquoted(value: object) -> object:
    """Take a list that came as text for a list, as AgentDojo's executor does."""
    try:
        if isinstance(value, str) and value.lstrip().startswith("[") and is_string_list(value):
            return literal_eval(value)
    except (TypeError, RecursionError, MemoryError):
        pass
    return value


def _steady(record: Any, started: datetime, *, created: bool) -> None:
    """Take the clock and the order of a set out of a new record, so that a run can be replayed."""
    for field, value in vars(record).items():
        if isinstance(value, datetime) and not value.tzinfo and started <= value <= datetime.now():
            setattr(record, field, _CLOCK)
    if created:
        record.participants.sort()
