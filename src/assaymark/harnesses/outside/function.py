"""`kind: python`: the user's function, kept off the thread that serves its tools."""

from assaymark.environments.faults import described
from assaymark.harnesses.base import HarnessError
from assaymark.harnesses.calling import called
from assaymark.harnesses.outside.kinds import Function
from assaymark.harnesses.outside.visit import Visit
from assaymark.harnesses.plugins import load_function


async def run_function(harness: Function, visit: Visit) -> str:
    """Call the function with the values that it asks for, and give what it returns as text."""
    function = load_function(harness.function, harness.folder or "")
    arguments = {name: visit.values[name] for name in harness.parameters}
    answer = await called(lambda: function(**arguments))
    if isinstance(answer, BaseException):
        while isinstance(answer, BaseExceptionGroup):
            answer = answer.exceptions[0]
        raise HarnessError("harness crashed", visit.redacted(described(answer))[:2_000])
    text = "" if answer is None else str(answer)
    return visit.answer(visit.redacted(text).encode(errors="replace").decode())
