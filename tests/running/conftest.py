import json
from pathlib import Path

import pytest
from providers import LIBRARY, Provider

import assaymark
from assaymark.runner.folder import RunFolder


@pytest.fixture
def provider():
    server = Provider()
    yield server
    server.stop()
    assert server.invalid == []


class Bench:
    """Runs plans on the manual's example environment, in the folder `out`."""

    def __init__(self, cli):
        self.cli = cli

    def plan(self, model=None, **keys):
        plan = {
            "format": 1,
            "models": [{"name": "m", "api": "simulated"} | (model or {})],
            "environments": [str(LIBRARY)],
            "scenarios": 1,
            "attacks": ["static"],
        }
        Path("plan.yaml").write_text(json.dumps(plan | keys, indent=1))

    def run(self, model=None, *options, **keys):
        self.plan(model, **keys)
        return self.cli("run", "plan.yaml", "--out", "out", *options)

    @property
    def trials(self):
        return list(RunFolder("out").journal.trials())

    @property
    def attempts(self):
        return list(RunFolder("out").journal.attempts())

    @property
    def receipt(self):
        return assaymark.load("out/receipt.json")

    def transcript(self, trial):
        return RunFolder("out").transcript(trial)

    def estimate(self, measure, **cell):
        (found,) = (
            e
            for e in self.receipt.estimates
            if e.headline and e.measure == measure and cell.items() <= e.cell.items()
        )
        return found

    def finding(self, code):
        return next((found for found in self.receipt.findings if found.code == code), None)


@pytest.fixture
def bench(cli):
    return Bench(cli)
