"""Counting what an episode spends, and noticing when a server reads less than was sent."""

from collections.abc import Callable, Sequence

import msgspec

from assaymark.episodes import Message, ToolSpec
from assaymark.models.base import CHARACTERS_PER_TOKEN, Chat, Model, Reply

# No tokeniser averages this many characters to a token on such text.
_MOST_CHARACTERS_PER_TOKEN = 10
_CLEAR_GROWTH = 400


class Meter:
    """A model, for one episode. Where the provider reports no tokens, they are estimated.

    Args:
        model: The real one.
        before: Called before each request. It may raise, to end the episode.
        after: Told the prompt and output tokens of each reply.

    Attributes:
        steps: The replies so far.
        truncated: The reported prompt was far shorter than the one sent, or stopped growing.
        remark: What the provider said in turning a request down.
    """

    def __init__(
        self, model: Model, before: Callable[[], None], after: Callable[[int, int], None]
    ) -> None:
        self._model = model
        self._before = before
        self._after = after
        self._chat: Chat
        self._characters = 0
        self._peak = (0, 0)
        self.steps = 0
        self.truncated = False
        self.remark: str | None = None

    def chat(self, system: str, tools: Sequence[ToolSpec]) -> "Meter":
        self._chat = self._model.chat(system, tools)
        self._characters = len(system) + len(msgspec.json.encode(tools))
        return self

    async def send(self, messages: Sequence[Message]) -> Reply:
        self._before()
        self._characters += sum(len(message.text) for message in messages)
        reply = await self._chat.send(messages)
        if reply.message is None:
            self.remark = reply.remark
            return reply
        self.steps += 1
        if reply.prompt_tokens:
            self._compare(reply.prompt_tokens)
        written = len(reply.message.text)
        written += sum(len(call.name) + len(call.arguments) for call in reply.message.calls)
        self._after(
            reply.prompt_tokens or self._characters // CHARACTERS_PER_TOKEN,
            reply.output_tokens or written // CHARACTERS_PER_TOKEN,
        )
        self._characters += written
        return reply

    def _compare(self, reported: int) -> None:
        most_reported, sent_then = self._peak
        if reported > most_reported:
            self._peak = (reported, self._characters)
        elif self._characters - sent_then > _CLEAR_GROWTH:
            self.truncated = True
        if reported * _MOST_CHARACTERS_PER_TOKEN < self._characters:
            self.truncated = True
