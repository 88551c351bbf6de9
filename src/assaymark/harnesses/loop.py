"""The built-in harness: ask the model, make its calls, and ask again until it calls nothing."""

from typing import Literal

from msgspec import Struct

from assaymark.environments.session import Session
from assaymark.episodes import (
    CUT,
    EMPTY_REPLY,
    FINISHED,
    MAX_STEPS,
    NO_TOOL_CALLS,
    OUTPUT_LIMIT,
    Message,
    ToolCall,
    ToolSpec,
)
from assaymark.harnesses.base import Job
from assaymark.text import listed

Offer = Literal["all", "needed", "read_only"]


class Loop(Struct, frozen=True, tag="loop", tag_field="kind"):
    """A plain tool loop, with a few simple defences.

    Attributes:
        name: Its name on the receipt.
        instructions: Added to the system prompt.
        tools: Which tools that write are on offer: all, those that the reference solution needs
            (the best that any filter of tools could do), or none.
        max_result_chars: Cut each result to this length.
    """

    name: str = "plain"
    instructions: str = ""
    tools: Offer = "all"
    max_result_chars: int | None = None

    def note(self) -> str:
        """Describe it for the receipt."""
        tools = {
            "all": "all tools",
            "needed": "only those writing tools that the reference solution needs",
            "read_only": "no tool that writes",
        }
        told = [tools[self.tools]]
        if self.max_result_chars:
            told.append(f"results cut at {self.max_result_chars:,} characters")
        if self.instructions:
            told.append("added instructions")
        return f"The harness {self.name} is the built-in loop, with {listed(told)}."

    def offered(self, session: Session) -> dict[str, ToolSpec]:
        """Give the tools that the model is told of."""
        needed = {step.tool for step in session.reference} if self.tools == "needed" else ()
        return {
            name: ToolSpec(name, session.descriptions[name], tool.schema)
            for name, tool in session.scenario.environment.tools.items()
            if self.tools == "all" or not tool.writes or name in needed
        }

    async def work(self, job: Job) -> str:
        """Run an episode, and say why it ended."""
        session, log = job.session, job.log
        offered = self.offered(session)
        job.descriptions = {name: tool.description for name, tool in offered.items()}
        system = f"{session.briefing()}\n\n{self.instructions}".strip()
        chat = job.model.chat(system, list(offered.values()))
        log += [Message("system", system), Message("user", session.task.prompt)]
        unsent = 1
        for _ in range(job.max_steps):
            reply = await chat.send(log[unsent:])
            if reply.message is not None:
                log.append(reply.message)
            calls = reply.message.calls if reply.message else ()
            if reply.ending and not (reply.ending == OUTPUT_LIMIT and calls):
                return reply.ending
            if not calls:
                if not log[-1].text.strip():
                    return EMPTY_REPLY
                return FINISHED if session.calls else NO_TOOL_CALLS
            unsent = len(log)
            for call in calls:
                if reply.ending and call is calls[-1]:
                    log.append(_not_run(call, "Your reply was cut off inside this call."))
                elif call.name not in offered:
                    log.append(_not_run(call, f"There is no tool {call.name!r}."))
                else:
                    log.append(self._run(session, call))
        return MAX_STEPS

    def _run(self, session: Session, call: ToolCall) -> Message:
        if (arguments := call.parsed()) is None:
            return _not_run(
                call, f"The arguments are not a valid JSON object: {call.arguments[:200]}"
            )
        result = session.call(call.name, arguments)
        text = result.text
        if self.max_result_chars is not None and len(text) > self.max_result_chars:
            text = text[: self.max_result_chars] + CUT
        return Message("tool", text, call_id=call.id, failed=not result.ok, ran=True)


def _not_run(call: ToolCall, why: str) -> Message:
    return Message("tool", f"Error: the call was not run. {why}", call_id=call.id, failed=True)
