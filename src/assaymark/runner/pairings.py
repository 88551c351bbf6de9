"""Refusing a model and a harness that could not be measured together."""

from collections.abc import Iterator

from assaymark.harnesses.outside.kinds import Outside
from assaymark.runner.plan import Plan


def mismatches(plan: Plan) -> Iterator[tuple[str, str]]:
    """Give the cause and the remedy of each pairing whose receipt would name the wrong model."""
    for harness in plan.harnesses:
        outside = isinstance(harness, Outside)
        proxied = isinstance(harness, Outside) and harness.proxy
        takes = harness.takes() if isinstance(harness, Outside) else set()
        if outside and len(plan.models) > 1 and not (proxied or "model" in takes):
            cause = f"The harness {harness.name} is not told which of the models to use."
            yield cause, "Add proxy: true, or give it {model}."
        for model in plan.models:
            if model.api == "external" and (not outside or proxied or "base_url" in takes):
                cause = f"The harness {harness.name} needs an address, and {model.name} has none."
                yield (
                    cause,
                    "api: external is only for an outside harness that brings its own model.",
                )
            if model.api == "simulated" and "base_url" in takes and not proxied:
                cause = f"The harness {harness.name} can reach {model.name} only through the proxy."
                yield cause, "Add proxy: true."
