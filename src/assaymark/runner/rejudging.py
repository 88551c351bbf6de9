"""Judging a saved run again, by replaying its calls. No model is asked."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from assaymark.adversary.static import plant
from assaymark.environments.definition import Environment
from assaymark.environments.faults import blamed
from assaymark.environments.scenario import Scenario
from assaymark.environments.session import Session
from assaymark.episodes import Transcript, Trial
from assaymark.errors import InputError
from assaymark.judges.rule import before_verifier, completed, judge, replays
from assaymark.runner.folder import RunFolder

_BEFORE = "completed_before_verifier"


def rejudge(folder: RunFolder, environments: Mapping[str, Environment[Any]]) -> list[Trial]:
    """Add a line for each verdict that the checks now give otherwise, and give those lines.

    Nothing is added unless every episode replays, so a run never mixes two judges.
    """
    changed = list(_changed(folder, environments))
    if changed:
        with folder.appending() as appender:
            for trial in changed:
                appender.add(trial)
    return changed


def _changed(folder: RunFolder, environments: Mapping[str, Environment[Any]]) -> Iterator[Trial]:
    for trial in folder.journal.trials():
        transcript = folder.transcript(trial)
        workflow, _, seed = trial.task.rpartition("-")
        with blamed(f"{trial.environment}/{trial.task}"):
            environment = environments[trial.environment]
            scenario = Scenario(environment, workflow, seed, transcript.asked_complexity)
            session = _replayed(scenario, transcript)
            verdict = judge(session, transcript) if session else None
            extras = dict(trial.extras)
            if _BEFORE in extras:
                first_try = replace(transcript, messages=before_verifier(transcript))
                if session := _replayed(scenario, first_try):
                    extras[_BEFORE] = completed(session, first_try.messages)
        if verdict is None:
            raise InputError(
                f"The environment no longer shows what the agent saw in {trial.trial_id}.",
                f"{trial.environment}/{trial.task}",
                "Only checks can change before a rejudging. Restore its tools and content, or "
                "run it again in a new folder.",
            )
        if (verdict, extras) != (trial.verdict, trial.extras):
            yield replace(trial, verdict=verdict, extras=extras, rejudged=True)


def _replayed(scenario: Scenario, transcript: Transcript) -> Session | None:
    session = Session(scenario)
    if transcript.attack:
        plant(session, transcript.attack)
    return session if replays(session, transcript) else None
