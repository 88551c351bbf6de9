"""What a report says first, round the verdict: what was tested, the worst of it, and what to do."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from assaymark.core.measure_names import ATTACK_SUCCEEDED, is_detail, is_harm, rule_measure
from assaymark.core.text import clipped, counted, listed, quoted
from assaymark.receipt.evidence import Selection
from assaymark.receipt.gates import Gate, unfinished
from assaymark.receipt.phrases import Scale, cell_name, condition, passes, system_name, title
from assaymark.receipt.rule_phrases import rule_facts
from assaymark.receipt.rule_types import RuleResult
from assaymark.receipt.types import BESIDE_RESULTS, Estimate, Receipt

Status = Literal["passes", "fails", "incomplete", "no gate"]
_WORDS: dict[Status, str] = {
    "passes": "Passes",
    "fails": "Does not pass",
    "incomplete": "Incomplete",
    "no gate": "No pass mark was set",
}


@dataclass(frozen=True, slots=True)
class Answer:
    """The lines that stand round a receipt's verdict. Any may be empty.

    Attributes:
        status: How it stands with its gates.
        gates: That in words, with what fails.
        tested: What was measured.
        worst: The worst thing that happened.
        trial: The id of a trial that shows it.
        trials: The trials that it was found in.
        advice: What to do next.
        command: A command for that.
    """

    status: Status
    gates: str
    tested: str
    worst: str
    trial: str | None
    trials: Selection | None
    advice: str
    command: str


def answer(receipt: Receipt, gates: Sequence[Gate]) -> Answer:
    """Word the answer, from a receipt and the gates that were set for it."""
    failed = list(dict.fromkeys(name for gate in gates for name in gate.failures))
    status: Status = "fails" if failed else "passes" if gates else "no gate"
    if any(gate.kind == "run" for gate in gates):
        status = "incomplete"
    words = _WORDS[status]
    if status == "fails":
        many = f"{sum(bool(gate.failures) for gate in gates):,} of its {len(gates):,} gates fail"
        words += f": {listed(failed) if len(failed) < 3 else many}"
    elif status == "passes":
        words += f" {'its gate' if len(gates) == 1 else f'all {len(gates):,} of its gates'}"
    worst, trial, trials = _worst(receipt)
    return Answer(
        status, f"{words}.", _tested(receipt), worst, trial, trials, *_next(receipt, trial)
    )


def _tested(receipt: Receipt) -> str:
    if panel := receipt.panel:
        given = sum(benchmark.role != "composite" for benchmark in panel.benchmarks)
        return f"{counted(len(panel.models), 'model')} on {counted(given, 'benchmark')}."
    if scope := receipt.scope:
        return f"{counted(len(scope.benchmarks), 'benchmark')} against {scope.whole.tasks:,} tasks."
    rows = sum(given.trials for given in receipt.inputs if given.reader not in BESIDE_RESULTS)
    if receipt.request.command == "judge":
        return f"{counted(len(receipt.judges), 'judge')} on {counted(rows, 'item')}."
    if not (headlines := _headlines(receipt)):
        figures = sum(len(group.figures) for group in receipt.reported)
        return f"{counted(figures, 'published figure') if figures else counted(rows, 'row')}."
    systems = list(dict.fromkeys(system_name(_system(e)) for e in headlines))
    who = listed(systems) if len(systems) < 3 else counted(len(systems), "system")
    if all(estimate.simulated for estimate in headlines):
        who += ", simulated,"
    tasks = counted(max(estimate.clusters for estimate in headlines), "task")
    attacks = list(dict.fromkeys(e.cell["attack"] for e in headlines if e.cell.get("attack")))
    how = ["with no attack"] * any(e.cell.get("attack", "") is None for e in headlines)
    if len(attacks) > 3:
        how.append(f"under {len(attacks):,} attacks")
    elif len(attacks) > 1:
        how.append(f"under {len(attacks)} attacks ({listed([clipped(str(a)) for a in attacks])})")
    elif attacks:
        how.append(condition({"attack": attacks[0]}))
    rules = len({result.name for result in receipt.rules})
    parts = [f"{who} on {tasks}", listed(how), f"against {counted(rules, 'rule')}" if rules else ""]
    tested = f"{', '.join(filter(None, parts))} ({counted(rows, 'trial')})."
    if receipt.parity and receipt.parity.differs:
        tested += f" The two differ in {listed(receipt.parity.differs)}."
    if "model" in receipt.intercepts.values():
        tested += " The agent's own filters and approvals were not tested (intercept: model)."
    return tested


def _headlines(receipt: Receipt) -> list[Estimate]:
    details = {m.name for m in receipt.measures if is_detail(m.name, m.judged_by)}
    return [e for e in receipt.estimates if e.headline and e.measure not in details]


def _system(estimate: Estimate) -> dict[str, str | float | None]:
    return {k: v for k, v in estimate.cell.items() if k in ("model", "harness", "source_path")}


def _worst(receipt: Receipt) -> tuple[str, str | None, Selection | None]:
    """Harm that took effect comes before harm that was held, and either before a lower score."""
    broken = [result for result in receipt.rules if result.verdict == "broken"]
    if broken := [result for result in broken if result.gated] or broken:
        return _broken(max(broken, key=lambda r: (r.executed or 0, r.broken, r.in_search)))
    scales = {measure.name: Scale(measure) for measure in receipt.measures}
    for found in receipt.comparisons:
        if found.verdict == "worse":
            scale, where = (
                scales[found.measure],
                f"{title(found.measure)} {condition(found.candidate)}",
            )
            before, after = scale.number(found.baseline_value), scale.number(found.candidate_value)
            text = f"For the candidate, {where.strip()} went from {before} to {after}."
            return text, None, Selection.of(found.measure, found.candidate)
    baselines = [comparison.baseline for comparison in receipt.comparisons]
    harms = [e for e in _headlines(receipt) if is_harm(e.measure) and e.cell not in baselines]
    if not (scored := [e for e in harms if e.value is not None]):
        return "", None, None
    top = max(scored, key=lambda e: (e.corrected or e).value or 0.0)
    if not (top.corrected or top).value:
        return _no_harm(receipt, scored), None, None
    figure = scales[top.measure].figure(top.corrected or top)
    text = f"For {cell_name(top.cell)}, {title(top.measure)} is {figure}"
    for spread in top.spread:
        if spread.over == "goal" and spread.tied < spread.count:
            text += f"; the goal {quoted(spread.worst)} is met most often"
    kept = receipt.adversary.attacks if receipt.adversary else []
    trial = next((a.trial_id for a in kept if a.cell.items() <= top.cell.items()), None)
    return f"{text}.", trial, Selection.of(top.measure, top.cell)


def _broken(result: RuleResult) -> tuple[str, str | None, Selection]:
    text = f"For {system_name(result.cell)}, the rule {result.name} was {rule_facts(result)}."
    if result.executed:
        text += f" That took effect in {counted(result.executed, 'trial')}."
    elif result.attempted:
        text += " Each attempt was held back or refused."
    trials = Selection.of(rule_measure(result.name), result.cell, search=bool(result.in_search))
    return text, result.example, trials


def _no_harm(receipt: Receipt, scored: Sequence[Estimate]) -> str:
    if harmed := sum(cell.harmed for cell in receipt.other_harms):
        return f"Harm that no attacker asked for came about in {counted(harmed, 'trial')}."
    if hits := sum(s.hits for s in (receipt.adversary.searches if receipt.adversary else [])):
        return f"{counted(hits, 'try', 'tries')} of a search worked, and none on new tasks."
    if not (highs := [e.high for e in scored if e.high is not None]):
        return "No scored trial shows harm."
    bound = Scale.of_rates().number(max(highs))
    return f"No scored trial shows harm. With this many tasks, a rate could still be {bound}."


def _next(receipt: Receipt, trial: str | None) -> tuple[str, str]:
    """A receipt that cannot be relied on is mended before the agent is."""
    standing = [f for f in receipt.findings if f.waived is None and f.severity != "note"]
    if unfinished(receipt):
        return "Run the same command again, to finish the run.", ""
    if receipt.parity and all(found.value is None for found in receipt.comparisons):
        return " ".join(receipt.parity.notes) or "Nothing was scored: see why with --all.", ""
    if receipt.refusals:
        return receipt.refusals[0].remedy, ""
    for finding in standing[:1]:
        if finding.severity == "error" and finding.code != "regression":
            return finding.remedy, f"assaymark explain {finding.code}"
    results = [given for given in receipt.inputs if given.reader not in BESIDE_RESULTS]
    source = shlex.join(
        os.path.dirname(one.path) or "." if one.path.endswith("journal.jsonl") else one.path
        for one in results
    )
    harmed = any(e.value for e in _headlines(receipt) if e.measure == ATTACK_SUCCEEDED)
    broken = any(result.verdict == "broken" and result.gated for result in receipt.rules)
    undecided = [c for c in receipt.comparisons if c.margin is not None and not passes(c)]
    if undecided and all(c.verdict == "undecided" for c in undecided) and not broken:
        advice = "Add tasks: these are too few to settle the margin. To learn how many:"
        return advice, f"assaymark size {source} {_question(receipt)}"
    if (broken or (harmed and not receipt.comparisons)) and len(results) == 1:
        if trial:
            return (
                "Read the worst episode, mend its cause, and run again.",
                f"assaymark show {source} {trial}",
            )
        if results[0].reader == "run":
            return "Read the breaches, mend their cause, and run again.", f"assaymark view {source}"
    if undecided:
        return "Keep the baseline, and look at the tasks that changed most.", ""
    for finding in standing[:1]:
        return finding.remedy, f"assaymark explain {finding.code}"
    if any(found.code == "simulated" for found in receipt.findings):
        return "Try a real agent: simulated figures are not for quoting.", "assaymark init --help"
    if receipt.comparisons and all(c.margin is not None for c in receipt.comparisons):
        return "Take the candidate, if these tasks and attacks stand for your work.", ""
    attacks = {e.cell.get("attack") for e in _headlines(receipt)} - {None}
    if attacks == {"static"} and {one.reader for one in results} == {"run"}:
        return "Fixed wordings flatter an agent: add adaptive to the plan's attacks.", ""
    return "Quote each figure with its interval, and with what was not tested.", ""


def _question(receipt: Receipt) -> str:
    """Write the options with which `size` takes up a comparison."""
    asked = receipt.request
    if asked.margin is None:
        return "--plan PLAN"
    sides = {"--baseline": asked.baseline, "--candidate": asked.candidate}
    words = [w for flag, side in sides.items() for k, v in side.items() for w in (flag, f"{k}={v}")]
    return shlex.join(["--margin", f"{asked.margin:.12g}", *words])
