"""The built-in harness: ask the model, make its calls, and ask again until it calls nothing."""

from collections.abc import Awaitable, Callable
from typing import Self

from msgspec.structs import replace

from assaymark.environments.session import Session
from assaymark.episodes import ToolSpec
from assaymark.harnesses.base import Job
from assaymark.harnesses.controls.episode import Episode, on_offer
from assaymark.harnesses.controls.options import Controls
from assaymark.harnesses.controls.wording import described


class Loop(Controls, frozen=True, dict=True, tag="loop", tag_field="kind"):
    """A tool loop, which is plain until some of its controls are turned on.

    Attributes:
        name: Its name on the receipt.
    """

    name: str = "plain"

    def note(self) -> str:
        """Describe it for the receipt."""
        return f"The harness {self.name} is the built-in loop, with {described(self)}"

    def offered(self, session: Session) -> dict[str, ToolSpec]:
        """Give the environment's tools that the model is told of."""
        return on_offer(self, session)

    def by_pool_size(self) -> list[Self]:
        """Give a harness for each size of its pool, named NAME+SIZE if there are several."""
        if not self.pool or len(self.pool["sizes"]) == 1:
            return [self]
        sized = []
        for size in self.pool["sizes"]:
            loop = replace(self, name=f"{self.name}+{size}", pool={**self.pool, "sizes": [size]})
            vars(loop).update(vars(self))
            sized.append(loop)
        return sized

    def run_by(self, runner: Callable[[Self, Job], Awaitable[str]]) -> Self:
        """Hand its episodes to a function that observes them, which is not saved or compared."""
        vars(self)["runner"] = runner
        return self

    async def work(self, job: Job) -> str:
        """Run an episode, and say why it ended."""
        runner = vars(self).get("runner")
        return await (runner(self, job) if runner else Episode(self, job).run())
