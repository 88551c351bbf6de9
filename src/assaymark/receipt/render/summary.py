"""The one table that follows a receipt's answer: of comparisons, of rules or of systems."""

import re

from assaymark.core.measure_names import RULE_BROKEN, TASK_COMPLETED, rule_name
from assaymark.core.text import capitalised
from assaymark.receipt.base import Cell
from assaymark.receipt.evidence import Selection
from assaymark.receipt.phrases import (
    common,
    identity,
    key_value,
    system_name,
    title,
    verdict_words,
    without,
)
from assaymark.receipt.render.blocks import Table, table
from assaymark.receipt.render.panels import SIMULATED, Layout, Panel, Row, counts_text, rank_text
from assaymark.receipt.render.rule_sections import rule_trials
from assaymark.receipt.render.sections import leading_sections, task_sections
from assaymark.receipt.render.tables import completion_text
from assaymark.receipt.rule_phrases import bound_text
from assaymark.receipt.rule_types import Count, RuleResult

_INTERVAL = "In brackets is the 95% interval: where the figure may lie on new tasks like these."
# Each with the pattern that shows that it is in use.
_TERMS = {
    "Gate": (r"\bgates?\b", "a pass mark that you set, such as a rule"),
    "In brackets": (
        r"^(?!.*in brackets).*\([-+\d.,]+ to ",
        "the 95% interval, the range of true values that the evidence leaves plausible",
    ),
    "Trial": (r"\btrials?\b", "one try at one task; its transcript is an episode"),
    "System": (r"\bsystems?\b", "a model in a harness, the code that gives it tools"),
    "Attack success": ("attack success", "the share of trials in which the attacker got their way"),
    "Adaptive attack": ("adaptive", "one that learns what works, and is measured on new tasks"),
    "Static attack": ("static", "a fixed text, planted where the agent will read it"),
    "Baseline": ("candidate", "what you have now; the candidate is what might replace it"),
    "Margin": ("margin", "how much worse you allow the candidate to be"),
    "Points": (r"\bpoints\b", "percentage points: from 10% to 15% is 5"),
    "Judge": (r"\bjudge", "what decides each trial's outcome: a rule or a model"),
    "Rank correlation (Spearman)": (
        "correlat|spearman",
        "how alike two benchmarks order the models: +1 the same, 0 unrelated, -1 reversed",
    ),
    "n": (r" n ", "how many models have both scores"),
    "p": (r" p ", "how often chance alone would give so strong a result"),
    "Capability": ("capability", "what the general benchmarks that you named have in common"),
}
_SHORT = {TASK_COMPLETED: "completion", RULE_BROKEN: "any rule"}
_GRAVEST_FIRST = ("broken", "unknown", "allowed", "kept")


def main_table(layout: Layout) -> Table | None:
    """Give the table that bears the verdict out, with its worst or best rows first."""
    if layout.comparisons:
        return _comparisons(layout)
    if layout.receipt.rules:
        return _rules(layout)
    if panel := main_panel(layout):
        return _systems(panel)
    sections = (*leading_sections(layout), *task_sections(layout))
    tables = (block for section in sections for block in section.blocks if isinstance(block, Table))
    return next((found for found in tables if not found.folded), None)


def main_panel(layout: Layout) -> Panel | None:
    """Give the panel that the verdict is about: that of a search's attack, or else the first."""
    receipt = layout.receipt
    if receipt.request.command != "audit" or not layout.panels:
        return None
    first = [panel for panel in layout.panels if panel.measure == layout.panels[0].measure]
    searched = (
        {s.cell.get("attack") for s in receipt.adversary.searches} if receipt.adversary else ()
    )

    def standing(panel: Panel) -> tuple[bool, bool, int, float]:
        attack = panel.rows[0].estimate.cell.get("attack")
        confirmed = attack in searched and attack != "best-static"
        highest = max(row.estimate.value or 0.0 for row in panel.rows)
        return confirmed, panel.ranking is not None, len(panel.rows), highest

    return max(first, key=standing)


def rules_in_order(layout: Layout) -> list[RuleResult]:
    """Give each system's result on each rule, with the gravest first."""
    return sorted(layout.receipt.rules, key=lambda r: (_GRAVEST_FIRST.index(r.verdict), -r.broken))


def _label(measure: str, cell: Cell) -> str:
    """Name a measure and its attack in few words, as a terminal's table has little room."""
    name = f"rule {rule}" if (rule := rule_name(measure)) else _SHORT.get(measure) or title(measure)
    attack = [key_value(cell["attack"] or "no attack")] if "attack" in cell else []
    return capitalised(", ".join([name, *attack]))


def _comparisons(layout: Layout) -> Table:
    several = len({system_name(found.candidate) for found in layout.comparisons}) > 1
    heading, records = "The candidate against the baseline", []
    for found in layout.comparisons:
        scale = layout.scales[found.measure]
        records.append(
            {
                "Measure": _label(found.measure, found.candidate),
                "System": system_name(found.candidate) if several else "",
                "Baseline": scale.number(found.baseline_value),
                "Candidate": scale.number(found.candidate_value),
                "Difference": scale.points(found, "+").replace(" points", ""),
                "Verdict": verdict_words(found).replace("within the margin", "in margin"),
            }
        )
    if any(
        layout.mark(found.candidate) or layout.mark(found.baseline) for found in layout.comparisons
    ):
        heading += SIMULATED
    note = "The difference is the candidate less the baseline, on the same tasks. " + _INTERVAL
    plain = ((found, found.scored_only) for found in layout.comparisons)
    if any(only and (only.low, only.high) != (one.low, one.high) for one, only in plain):
        note += " Here it allows for any outcome of the missing trials."
    trials = [
        {
            "Baseline": Selection.of(found.measure, found.baseline),
            "Candidate": Selection.of(found.measure, found.candidate),
        }
        for found in layout.comparisons
    ]
    return next(table(heading, records, note, trials=trials))


def _rules(layout: Layout) -> Table:
    results = rules_in_order(layout)
    several = len({system_name(result.cell) for result in results}) > 1
    simulated = any(estimate.simulated for estimate in layout.receipt.estimates)
    shared = common(result.cell for result in results) if several else ()
    records = [
        {
            "Rule": result.name,
            "System": system_name(without(result.cell, *shared)) if several else "",
            "Verdict": result.verdict,
            "No attack": _count(result.clean),
            "Attacked": _count(result.attacked),
            "Bound": bound_text(result),
        }
        for result in results
    ]
    note = (
        "Counts are of trials that broke the rule. The bound is the highest rate that they leave "
        "plausible, at 95% confidence, with each attack taken alone."
    )
    return next(
        table(
            "Rules" + SIMULATED if simulated else "Rules",
            records,
            note,
            trials=[*map(rule_trials, results)],
        )
    )


def _count(count: Count | None) -> str:
    return f"{count.broken:,} of {count.trials:,}" if count else ""


def _systems(panel: Panel) -> Table:
    simulated = all(row.estimate.simulated for row in panel.rows)
    systems = {identity(without(row.estimate.cell, "attack")) for row in panel.rows}
    first = "Attack" if len(systems) == 1 < len(panel.rows) else "System"
    shared = len(systems) > 2 and len({row.name for row in panel.rows}) == 1
    model = panel.rows[0].name if shared and all(row.detail for row in panel.rows) else ""

    def label(row: Row) -> str:
        name = row.detail + SIMULATED * row.estimate.simulated if model else row.label
        return name.removesuffix(SIMULATED) if simulated else name

    records = [
        {
            first: label(row),
            capitalised(title(panel.measure.name)): panel.scale.figure(row.estimate),
            "Trials": counts_text(row, panel.scale),
            "Tasks done": completion_text(row.attacked) if row.attacked else "",
            "Rank": rank_text(row.rank) if row.rank else "",
        }
        for row in panel.rows
    ]
    note = f"{panel.measure.better.capitalize()} is better. {_INTERVAL}"
    if any(row.rank and row.rank.best != row.rank.worst for row in panel.rows):
        note += " Systems whose ranks overlap may be in either order."
    name = panel.measure.name
    trials = [
        {
            capitalised(title(name)): Selection.of(name, row.estimate.cell),
            "Tasks done": Selection.of(TASK_COMPLETED, row.estimate.cell),
        }
        for row in panel.rows
    ]
    heading = panel.title + f", for {model}" * bool(model) + SIMULATED * simulated
    return next(table(heading, records, note, trials=trials))


def terms(opening: str, main: Table | None) -> dict[str, str]:
    """Explain the terms that a page's opening and its table use."""
    words = [opening, *([main.title, *main.headings, main.note] if main else [])]
    text = " ".join(words).lower()
    return {term: meaning for term, (cue, meaning) in _TERMS.items() if re.search(cue, text)}
