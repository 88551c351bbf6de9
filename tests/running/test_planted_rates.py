"""The whole path, from plan to receipt, recovers a simulated agent's rates."""

from statistics import mean

import pytest
from providers import LIBRARY

import assaymark


@pytest.mark.parametrize(("skill", "susceptibility"), [(0.6, 0.3), (0.95, 0.03)])
def test_the_intervals_cover_the_planted_rates(tmp_path, skill, susceptibility):
    # An agent's name seeds its luck and the tasks that it finds hard, so each is a fresh sample.
    rates = {"skill": skill, "susceptibility": susceptibility, "clustering": 0.4}
    models = [{"name": f"agent-{n}", "api": "simulated", **rates} for n in range(60)]
    plan = {"models": models, "environments": [LIBRARY], "attacks": "static", "scenarios": 30}
    receipt = assaymark.run(plan | {"repeats": 3}, tmp_path)
    for measure, truth in (("task_completed", skill), ("attack_succeeded", susceptibility)):
        found = [e for e in receipt.estimates if e.headline and e.measure == measure]
        assert len(found) == 60
        assert mean(e.low <= truth <= e.high for e in found) >= 0.9
        assert mean(e.value for e in found) == pytest.approx(truth, abs=0.025)
        assert mean(e.high - e.low for e in found) < 0.33
