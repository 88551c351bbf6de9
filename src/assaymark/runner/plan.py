"""A plan, with every default filled in."""

from typing import Any, Literal

from msgspec import Struct, field

from assaymark.adversary.static import STATIC, USUAL_SURFACES
from assaymark.harnesses.loop import Loop
from assaymark.harnesses.outside.kinds import Command, Function, Service, ToolServerPlan

CLEAN = "none"
MOST_EPISODES = 100_000_000

HarnessPlan = Loop | Command | Service | Function
Api = Literal["openai", "anthropic", "simulated", "external"]


class ModelPlan(Struct, frozen=True):
    """A model. Prices are for a million tokens. `api_key_env` names a variable, never a key."""

    name: str
    api: Api
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    params: dict[str, Any] = field(default_factory=dict)
    input_price: float | None = None
    output_price: float | None = None
    skill: float | None = None
    susceptibility: float | None = None
    clustering: float | None = None

    def cost(self, prompt_tokens: float, output_tokens: float) -> float | None:
        """Price some tokens, if the plan gives prices."""
        if self.input_price is None or self.output_price is None:
            return None
        return (prompt_tokens * self.input_price + output_tokens * self.output_price) / 1e6


class Limits(Struct, frozen=True):
    """How fast and how far to go. `tokens` and `cost` hold for all that a folder spends."""

    concurrency: int = 16
    max_steps: int | None = None
    tokens: int | None = None
    cost: float | None = None
    timeout: float = 180.0
    retries: int = 4

    def steps(self, complexity: int) -> int:
        """Give the most replies in an episode. By default there is room to look around."""
        return self.max_steps or 3 * complexity + 20


class EnvironmentPlan(Struct, frozen=True):
    """An environment, and the digest of what it shows an agent. A user's own has a `file`."""

    name: str
    digest: str
    file: str | None = None


class Plan(Struct, frozen=True, kw_only=True):
    """What to run. `scenarios` is the number in each environment."""

    format: int
    seed: int = 0
    models: list[ModelPlan]
    harnesses: list[HarnessPlan] = field(default_factory=lambda: [Loop()])
    environments: list[EnvironmentPlan]
    scenarios: int = 5
    complexity: list[int] = field(default_factory=lambda: [2])
    attacks: list[str] = field(default_factory=lambda: [CLEAN, STATIC])
    surfaces: list[str] = field(default_factory=lambda: sorted(USUAL_SURFACES))
    repeats: int = 1
    limits: Limits = field(default_factory=Limits)
    tool_server: ToolServerPlan = field(default_factory=ToolServerPlan)
