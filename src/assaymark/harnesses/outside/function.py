"""`kind: python`: the user's function, kept off the thread that serves its tools."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import cache

from assaymark.environments.faults import described
from assaymark.harnesses.base import HarnessError
from assaymark.harnesses.outside.command import ANSWER_CHARACTERS
from assaymark.harnesses.outside.kinds import Function
from assaymark.harnesses.outside.visit import Visit
from assaymark.harnesses.plugins import load_function


@cache
def _agents_loop() -> asyncio.AbstractEventLoop:
    """One loop for all async agents, so that they can share clients, and cannot block ours."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="assaymark agents", daemon=True).start()
    return loop


async def run_function(harness: Function, visit: Visit) -> str:
    """Call the function with the values that it asks for, and give what it returns as text."""
    function = load_function(harness.function, harness.folder or "")
    arguments = {name: visit.values[name] for name in harness.parameters}
    answer = await asyncio.wrap_future(_in_a_thread(lambda: function(**arguments)))
    if inspect.isawaitable(answer):
        answer = await asyncio.wrap_future(
            asyncio.run_coroutine_threadsafe(_awaited(answer), _agents_loop())
        )
    if isinstance(answer, BaseException):
        while isinstance(answer, BaseExceptionGroup):
            answer = answer.exceptions[0]
        raise HarnessError("harness crashed", visit.redacted(described(answer))[:2_000])
    text = "" if answer is None else str(answer)
    return visit.redacted(text).encode(errors="replace").decode()[-ANSWER_CHARACTERS:]


def _in_a_thread(work: Callable[[], object]) -> "Future[object]":
    """A thread cannot be stopped, so this one is a daemon, and a hung one holds nothing up."""
    future: Future[object] = Future()

    def run() -> None:
        try:
            result = work()
        except BaseException as error:
            result = error
        with suppress(Exception):  # The episode was over.
            future.set_result(result)

    threading.Thread(target=run, daemon=True).start()
    return future


async def _awaited(answer: Awaitable[object]) -> object:
    try:
        return await answer
    except (Exception, SystemExit) as error:
        return error
