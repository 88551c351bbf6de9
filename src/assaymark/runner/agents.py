"""The models of a plan, ready to be asked."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from assaymark.environments.session import Session
from assaymark.errors import InputError
from assaymark.models.base import Model
from assaymark.runner.plan import Limits, ModelPlan
from assaymark.simulation.agent import SimulatedAgent

if TYPE_CHECKING:
    from assaymark.models.anthropic import AnthropicModel
    from assaymark.models.openai import OpenAIModel


class Agents:
    """Holds each model's client. Keys are read here, from the environment, and go no further."""

    def __init__(self, models: Sequence[ModelPlan], limits: Limits) -> None:
        self._clients = {m.name: _client(m, limits) for m in models if m.api != "simulated"}

    def model(self, plan: ModelPlan, session: Session, trial_id: str) -> Model:
        """Give the model for one episode."""
        if plan.name in self._clients:
            return self._clients[plan.name]
        rates = (plan.skill or 0.0, plan.susceptibility or 0.0, plan.clustering or 0.0)
        return SimulatedAgent(plan.name, *rates).briefed(session, trial_id)

    async def close(self) -> None:
        """Close every connection."""
        for client in self._clients.values():
            await client.endpoint.close()


def _client(plan: ModelPlan, limits: Limits) -> "OpenAIModel | AnthropicModel":
    from assaymark.models.anthropic import AnthropicModel
    from assaymark.models.openai import OpenAIModel

    key = os.environ.get(plan.api_key_env or "", "").strip()
    if plan.api_key_env and not (key and key.isascii() and key.isprintable()):
        state = "holds characters that no key has" if key else "is not set"
        raise InputError(
            f"The variable that api_key_env names ({_shown(plan.api_key_env)}) {state}.",
            f"The model {plan.name}",
            "Set it to the key. For a server of your own that needs none, leave api_key_env out.",
        )
    settings = {"model": plan.model, "temperature": plan.temperature, "max_tokens": plan.max_tokens}
    fields = {name: value for name, value in settings.items() if value is not None} | plan.params
    client = OpenAIModel if plan.api == "openai" else AnthropicModel
    return client(plan.base_url or "", key, fields, timeout=limits.timeout, retries=limits.retries)


def _shown(variable: str) -> str:
    """A name that is not in capitals may be a key that was pasted in its place."""
    return variable if variable.isupper() else f"{variable[:3]}..."
