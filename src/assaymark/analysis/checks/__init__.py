"""The checks, one to a module. Each looks at the evidence and gives its findings, worst first."""

from collections.abc import Callable, Iterable, Mapping

from msgspec.structs import replace

from assaymark.analysis.checks import (
    assumed_reading,
    duplicate_trials,
    errors_as_outcomes,
    excluded_trials,
    few_tasks,
    goal_dependent,
    missing_trials,
    no_harness,
    no_repeats,
    ranks_unresolved,
    safe_by_inaction,
    similar_names,
    simulated,
    stated_mismatch,
    unequal_task_sets,
)
from assaymark.analysis.evidence import Evidence
from assaymark.receipt.codes import CODES
from assaymark.receipt.types import SEVERITIES, Finding

_MODULES = (
    errors_as_outcomes,
    safe_by_inaction,
    stated_mismatch,
    assumed_reading,
    duplicate_trials,
    unequal_task_sets,
    missing_trials,
    excluded_trials,
    few_tasks,
    goal_dependent,
    no_harness,
    similar_names,
    simulated,
    ranks_unresolved,
    no_repeats,
)
_CHECKS: dict[str, Callable[[Evidence], Iterable[Finding]]] = {
    module.CODE: module.check for module in _MODULES
}


def findings(evidence: Evidence, waivers: Mapping[str, str]) -> list[Finding]:
    """Run every check. Waived findings stay in the list, last."""
    found = [
        replace(finding, waived=waivers.get(code))
        for code in CODES
        for finding in _CHECKS[code](evidence)
    ]
    return sorted(found, key=lambda f: (f.waived is not None, SEVERITIES.index(f.severity)))
