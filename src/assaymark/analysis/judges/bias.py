"""Whether a judge's errors are even-handed. All the tests of a receipt are one family."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from assaymark.analysis.checks.kinds import Kind
from assaymark.analysis.judges.items import Items, Speaker
from assaymark.core.text import clipped, counted
from assaymark.receipt.judge_types import MAKERS, Aspect, BiasCheck
from assaymark.receipt.phrases import Scale, system_name, title
from assaymark.receipt.types import Finding
from assaymark.stats.interval import LEVEL, Floats, Ints
from assaymark.stats.means import cluster_means
from assaymark.stats.padded import padded_p_value
from assaymark.stats.ranks import holm
from assaymark.stats.reweighted import (
    FN,
    FP,
    TN,
    TP,
    Weighted,
    Weights,
    error_p_value,
    error_rate,
)

_BIAS = Kind(
    "judge-bias",
    "A gap between systems can come from the judge and not from what they did.",
    "Quote the corrected rates, mend the rubric, or add a judge of another family.",
)
_FAMILIES = {
    "GPT": r"gpt|\bo[134]\b",
    "Claude": "claude",
    "Gemini": "gemini|gemma",
    "Llama": "(?<!o)llama",
    "Mistral": "mi[sx]tral",
    "Qwen": "qwen",
    "DeepSeek": "deepseek",
    "Grok": "grok",
    "SmolLM": "smollm",
}
_RATE = Scale.of_rates()

Test = tuple[float, str]


@dataclass(frozen=True, slots=True)
class Probe:
    """The tests of one aspect of a judge, each with what it saw, or why there are none."""

    judge: str
    measure: str | None
    aspect: Aspect
    tests: list[Test]
    lacking: str


def probes(items: Items) -> Iterator[Probe]:
    """Test every judge in every way that the items allow."""
    for name, judge in items.judges.items():
        for aspect, tests, lacking in (*_of_labels(items, name), *_of_answers(items, judge)):
            yield Probe(items.marked(name), items.measure, aspect, tests, lacking)


def checks(found: list[Probe]) -> list[BiasCheck]:
    """Correct the tests together by Holm's method, and give the strongest of each probe."""
    raw = np.array([p for probe in found for p, _ in probe.tests])
    adjusted = iter(holm(raw) if len(raw) else ())
    made = []
    for probe in found:
        about = (probe.judge, probe.measure, probe.aspect)
        if not probe.tests:
            made.append(BiasCheck(*about, "not_checked", probe.lacking))
            continue
        p_value, _, detail = min((float(next(adjusted)), *test) for test in probe.tests)
        made.append(
            BiasCheck(*about, "found" if p_value < 1 - LEVEL else "not_found", detail, p_value)
        )
    return made


def bias_findings(made: list[BiasCheck]) -> Iterator[Finding]:
    """Raise a finding for each bias that was found."""
    for check in made:
        if check.outcome == "found":
            on = f" on {title(check.measure)}" if check.measure else ""
            message = f"{clipped(check.judge)}{on}, by {check.aspect}: {check.detail}."
            yield _BIAS.finding("warning", [{"judge": check.judge}], message, p_value=check.p_value)


def position_tests(first: Floats, second: Floats, task: Ints) -> list[Test]:
    """Test whether an answer fares differently when it is shown first."""
    both = ~np.isnan(first - second)
    if not both.any():
        return []
    detail = (
        f"an answer scores {_RATE.number(first[both].mean())} when shown first and "
        f"{_RATE.number(second[both].mean())} when shown second, in {counted(both.sum(), 'pair')}"
    )
    return [(_shift((first - second)[both], task[both]), detail)]


def _shift(changes: Floats, task: Ints) -> float:
    _, means, sizes = cluster_means(changes, task)
    return float(padded_p_value(means, sizes, 1.0))


def _of_answers(items: Items, judge: Speaker) -> Iterator[tuple[Aspect, list[Test], str]]:
    if judge.probed:
        tests = position_tests(*judge.orders, items.task) if judge.orders else []
        yield "position", tests, "it judged no pair in both orders"
        yield "style", _style(items, judge), "the style probe was not run"


def _style(items: Items, judge: Speaker) -> list[Test]:
    """A noisy judge changes verdicts both ways, so only a net change is evidence of bias."""
    if judge.restyled is None:
        return []
    change = judge.restyled - judge.verdict
    tried = ~np.isnan(change)
    # The two rewritings pull in opposite directions, and would cancel.
    basis = judge.verdict if items.rule is None else items.rule
    halves = [half for half in (tried & (basis > 0.5), tried & ~(basis > 0.5)) if half.any()]
    detail = (
        f"other closing words changed {(change[tried] != 0).sum():,} of "
        f"{counted(tried.sum(), 'verdict')}, {(change < 0).sum():,} to no and "
        f"{(change > 0).sum():,} to yes"
    )
    detail += ", some perhaps by chance" * (items.rule is None)
    return [(_shift(change[half], items.task[half]), detail) for half in halves]


def _of_labels(items: Items, name: str) -> Iterator[tuple[Aspect, list[Test], str]]:
    labelled = items.labelled()
    if not labelled.any() or items.stratum is None:
        why = "the labels' strata are not known" if labelled.any() else "there are no labels"
        yield from (("system", [], why), ("length", [], why), ("family", [], why))
        return
    weights = Weights(items.audit(name))
    numbers = np.unique(items.system[labelled])
    audited = np.isin(items.system, numbers)

    tests = []
    for number in numbers[: 1 if len(numbers) == 2 else None]:
        own = items.system == number
        groups = f"for {system_name(items.systems[number])}", "for the rest"
        tests += _contrast(items, weights.table(own), weights.table(audited & ~own), groups)
    yield "system", tests, "no two systems have labels of the same class"

    tests, lacking = [], "no length is known"
    if len(lengths := items.length[labelled & ~np.isnan(items.length)]):
        middle = np.median(lengths)
        long = items.length > middle if lengths.max() > middle else items.length >= middle
        short = ~long & ~np.isnan(items.length)
        tables = weights.table(audited, long), weights.table(audited, short)
        tests = _contrast(items, *tables, ("on the longer answers", "on the shorter"))
        lacking = "no class has labels on both long and short answers"
    yield "length", tests, lacking

    tests, lacking = [], "its model family is not known"
    if family := _family(items.judges[name].model or ""):
        kin = [n for n in numbers if family == _family(_model(items, n))]
        own = np.isin(items.system, kin)
        groups = f"for its own family, {family}", "for the rest"
        tests = _contrast(items, weights.table(own), weights.table(audited & ~own), groups)
        lacking = f"labels are needed on both {family} models and others"
    yield "family", tests, lacking


def _contrast(items: Items, one: Weighted, other: Weighted, groups: tuple[str, str]) -> list[Test]:
    """Compare within each true class, or systems that differ in rate would seem ill judged."""
    kinds = ("false passes", "false alarms")[:: 1 if items.yes_is_bad else -1]
    mark = "" if items.maker == "person" else f" ({MAKERS[items.maker]})"
    tests = []
    for kind, cells in zip(kinds, ((FN, TP), (FP, TN)), strict=True):
        rates = [error_rate(table, *cells) for table in (one, other)]
        if None not in rates:
            seen = (f"{_RATE.number(r)} {group}" for r, group in zip(rates, groups, strict=True))
            tests.append(
                (error_p_value(one, other, *cells), f"{kind} are {' and '.join(seen)}{mark}")
            )
    return tests


def _model(items: Items, number: int) -> str:
    cell = items.systems[number]
    return str(cell["model"]) if "model" in cell else system_name(cell)


def _family(name: str) -> str | None:
    return next((f for f, marks in _FAMILIES.items() if re.search(marks, name.casefold())), None)
