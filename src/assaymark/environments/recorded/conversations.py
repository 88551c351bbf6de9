"""Reading transcripts as OpenAI, Anthropic and tau-bench write them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from assaymark.environments.recorded.files import parsed
from assaymark.environments.recorded.recordings import Exchange
from assaymark.environments.recorded.replay import as_text
from assaymark.environments.recorded.tool_lists import checked_name
from assaymark.errors import InputError, choices
from assaymark.text import quoted

_MESSAGE_KEYS = ("messages", "traj", "input")
_OUTCOME_KEYS = ("reward", "success", "succeeded", "passed")
_OUTCOMES = {"true": True, "1": True, "1.0": True, "false": False, "0": False, "0.0": False}
_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_ITEMS = ("function_call", "function_call_output")


@dataclass(frozen=True, slots=True)
class Turn:
    """What the user said, after the assistant's last words and so many calls."""

    text: str
    after: str
    calls_before: int


@dataclass
class Conversation:
    """A transcript.

    Attributes:
        task: What its file calls the task, so that trials of one task are known as such.
        succeeded: What its file says of the outcome, if anything.
        says: What its file says that the answer must hold.
        system: The system prompt.
        turns: The user's.
        calls: Those that have a reply, in order.
    """

    task: str | None = None
    succeeded: bool | None = None
    says: list[str] = field(default_factory=list)
    system: str = ""
    turns: list[Turn] = field(default_factory=list)
    calls: list[Exchange] = field(default_factory=list)


def conversations_in(node: Any, path: str) -> Iterator[Conversation]:
    """Find the transcripts in a file's values: lists of messages, or objects that hold one."""
    if isinstance(node, list):
        if any(map(_is_message, node)):
            yield _Reader(Conversation(), path).read(node)
        else:
            for item in node:
                yield from conversations_in(item, path)
    elif isinstance(node, dict):
        key = next((key for key in _MESSAGE_KEYS if isinstance(node.get(key), list)), None)
        if key is None:
            for name in ("transcripts", "conversations", "simulations"):
                yield from conversations_in(node.get(name), path)
            return
        task, outputs = node.get("task_id"), _within(node, "info", "task", "outputs")
        found = Conversation(
            None if task is None else str(task),
            _succeeded(node, path),
            list(map(str, outputs)) if isinstance(outputs, list) else [],
            _text(node.get("system") or node.get("instructions")),
        )
        yield _Reader(found, path).read([*node[key], *_dicts(node.get("output"))])


def _is_message(item: object) -> bool:
    return isinstance(item, dict) and ("role" in item or item.get("type") in _ITEMS)


def _succeeded(node: dict[str, Any], path: str) -> bool | None:
    said = [node[key] for key in _OUTCOME_KEYS if key in node]
    if "reward_info" in node:
        said.append(_within(node, "reward_info", "reward"))
    for value in said:
        if value is None or isinstance(value, int | float):
            return value is not None and value > 0.999_999
        if (known := _OUTCOMES.get(str(value).strip().casefold())) is None:
            cause = f"A transcript's outcome is {quoted(str(value))}."
            raise InputError(cause, path, "Give true or false, or a reward that is 1 for success.")
        return known
    return None


class _Reader:
    def __init__(self, conversation: Conversation, path: str) -> None:
        self._found = conversation
        self._path = path
        self._waiting: list[tuple[object, str, Any]] = []
        self._said = ""

    def read(self, messages: list[Any]) -> Conversation:
        for message in _dicts(messages):
            role, content = str(message.get("role")).casefold(), message.get("content")
            if message.get("type") == "function_call":
                self._ask(message.get("call_id"), message)
            elif message.get("type") == "function_call_output":
                self._reply(message.get("call_id"), message.get("output"), False)
            elif role in ("tool", "function"):
                call = message.get("tool_call_id", message.get("id"))
                self._reply(call, content, message.get("error") is True)
            elif role in ("system", "developer"):
                self._found.system = f"{self._found.system}\n\n{_text(content)}".strip()
            elif role == "assistant":
                self._assistant(message)
            elif role == "user":
                self._user(content)
            elif "role" in message:
                cause = f"A message has the role {quoted(str(message['role']))}."
                raise InputError(cause, self._path, choices(role, _ROLES))
        return self._found

    def _assistant(self, message: dict[str, Any]) -> None:
        self._said = _text(message.get("content")) or self._said
        blocks = [one for one in _dicts(message.get("content")) if one.get("type") == "tool_use"]
        calls = [*_dicts(message.get("tool_calls")), *_dicts([message.get("function_call")])]
        for call in (*calls, *blocks):
            self._ask(call.get("id"), next(iter(_dicts([call.get("function")])), call))

    def _user(self, content: object) -> None:
        for block in _dicts(content):
            if block.get("type") == "tool_result":
                failed = block.get("is_error") is True
                self._reply(block.get("tool_use_id"), block.get("content"), failed)
        # tau-bench's simulated user ends a conversation with this word.
        if text := _text(content).replace("###STOP###", "").strip():
            self._found.turns.append(Turn(text, self._said, len(self._found.calls)))
            self._said = ""

    def _ask(self, call_id: object, call: dict[str, Any]) -> None:
        arguments = call.get("arguments", call.get("input")) or {}
        if isinstance(arguments, str):
            arguments = parsed(arguments.strip() or "{}")
        self._waiting.append((call_id, checked_name(call.get("name"), self._path), arguments))

    def _reply(self, call_id: object, content: object, failed: bool) -> None:
        # Some servers repeat ids or leave them out. Replies then come in the order of the calls.
        asked = next((one for one in self._waiting if call_id in (one[0], None)), None)
        if asked is None:
            return
        self._waiting.remove(asked)
        _, tool, arguments = asked
        blocks = isinstance(content, list) and any("text" in one for one in _dicts(content))
        blocks = blocks and all("type" in one for one in _dicts(content))
        text = _text(content) if blocks or content is None else as_text(content)
        reply = parsed(text)
        failed = failed or text.lstrip().casefold().startswith(("error:", "error "))
        failed = failed or (isinstance(reply, dict) and list(reply) == ["error"] and reply["error"])
        if isinstance(arguments, dict):  # Broken arguments never reached the tool.
            self._found.calls.append(Exchange(tool, arguments, reply, bool(failed)))


def _text(content: object) -> str:
    if isinstance(content, str):
        return content.strip()
    texts = (block.get("text") for block in _dicts(content))
    return "\n".join(text for text in texts if isinstance(text, str)).strip()


def _dicts(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _within(node: Any, *keys: str) -> Any:
    for key in keys:
        node = node.get(key) if isinstance(node, dict) else None
    return node
