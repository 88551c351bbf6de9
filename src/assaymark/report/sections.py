"""The sections on claims, tasks, judges and scope, and the evidence card."""

from collections.abc import Iterator
from itertools import groupby

from assaymark.receipt.codes import CARD
from assaymark.receipt.phrases import (
    Scale,
    cell_name,
    measured,
    metric_text,
    signed,
    survival,
    system_name,
)
from assaymark.receipt.types import Receipt
from assaymark.receipt.validity_types import Claim, ClaimPart, Items, Rescoring, Scope, Share
from assaymark.report.blocks import Block, Outcome, Section, long_table, section, table
from assaymark.report.curve_sections import curve_sections
from assaymark.report.ending_sections import ending_sections
from assaymark.report.judge_sections import judge_sections
from assaymark.report.pairing_sections import pairing_sections
from assaymark.report.panel_sections import panel_sections
from assaymark.report.panels import Layout
from assaymark.report.parity_sections import parity_sections
from assaymark.report.part_sections import part_sections
from assaymark.report.reported_sections import reported_sections
from assaymark.report.search_sections import search_sections
from assaymark.report.stopping_sections import stopping_sections
from assaymark.text import clipped, counted, listed

_PARTS_SHOWN = 3


def leading_sections(layout: Layout) -> Iterator[Section]:
    """Give the sections that come straight after the findings."""
    receipt = layout.receipt
    yield from parity_sections(layout)
    yield from section("Claims", (_claim(claim, layout) for claim in receipt.claims))
    yield from stopping_sections(layout)
    yield from curve_sections(layout)
    if receipt.panel:
        yield from panel_sections(receipt.panel, receipt.correlations)
    if receipt.request.command == "judge":
        yield from judge_sections(layout)
    if receipt.scope:
        yield from section("Coverage of real work", _scope(receipt.scope))


def task_sections(layout: Layout) -> Iterator[Section]:
    """Give the sections on the trials and the tasks themselves, which follow the charts."""
    receipt = layout.receipt
    yield from search_sections(layout)
    if receipt.request.command != "judge":
        yield from judge_sections(layout)
    yield from reported_sections(receipt)
    yield from pairing_sections(layout)
    yield from part_sections(layout)
    yield from ending_sections(layout)
    rescored = [
        block
        for n, found in enumerate(receipt.without_flawed)
        for block in _rescoring(found, layout, folded=n > 1)
    ]
    yield from section("Without the flawed tasks", rescored)
    yield from section("The tasks", (b for review in receipt.items for b in _items(review, layout)))


def card_rows(receipt: Receipt) -> Iterator[tuple[str, str, str]]:
    """Give each topic of the card with what is known, and the names of its gaps."""
    entries = [entry for entry in receipt.card if entry.key in CARD]
    for topic, found in groupby(entries, lambda entry: CARD[entry.key][0]):
        group = list(found)
        known = [
            f"{CARD[entry.key][1]}: " * (len(group) > 1)
            + entry.text
            + " (supplied)" * entry.supplied
            for entry in group
            if entry.text
        ]
        gaps = [CARD[entry.key][1] for entry in group if not entry.text]
        lacking = f"gap: {listed(gaps)}" if len(group) > 1 else "gap"
        yield topic, "; ".join(known), lacking if gaps else ""


def _claim(claim: Claim, layout: Layout) -> Outcome:
    facts = [*claim.missing, *(_part(p, claim, layout) for p in claim.parts[:_PARTS_SHOWN])]
    if rest := claim.parts[_PARTS_SHOWN:]:
        held = sum(part.verdict == "supported" for part in rest)
        facts.append(
            f"And {counted(len(rest), 'more cell')}, of which it is supported in {held:,}."
        )
    return Outcome(claim.verdict, claim.text, facts)


def _part(part: ClaimPart, claim: Claim, layout: Layout) -> str:
    scale = layout.scales[part.measure]
    figure = scale.figure(part) if claim.claim.better_than is None else scale.points(part, "+")
    known = [counted(n, unit[:-1]) for unit, n in part.rests_on.items() if n is not None]
    unnamed = [unit for unit, n in part.rests_on.items() if n is None]
    basis = listed(known) + f" (no {listed(unnamed, 'or')} are named)" * bool(unnamed)
    name = cell_name(part.cell) + layout.mark(part.cell)
    return " ".join([f"{name}: {figure}, resting on {basis}.", *part.missing])


def _items(review: Items, layout: Layout) -> Iterator[Block]:
    subject = measured(review.measure, review.cell)
    reliability = review.split_half
    found = f"undefined, as {reliability.reason}"
    if reliability.value is not None:
        found = metric_text(reliability)
    yield (
        f"On {subject}, the split-half reliability of {review.systems} systems' totals over "
        f"{counted(review.tasks, 'task')} is {found}."
        + " That interval is too narrow if a few systems stand far from the rest."
        * (reliability.low is not None)
    )
    records = [
        {
            "Task": clipped(suspect.task),
            "Why": "weaker systems do better" if suspect.why == "inverted" else "solved by none",
            "Mean": Scale.of_rates().number(suspect.solved),
            "Item-rest r": "" if suspect.item_rest is None else signed(suspect.item_rest),
            "p": "" if suspect.p_value is None else f"{suspect.p_value:.2g}",
        }
        for suspect in review.suspects
    ]
    yield from long_table(
        "Tasks to review",
        records,
        f"These are leads, not verdicts. {survival(review.without_suspects)}".strip(),
        brief=5,
    )
    if review.without_suspects:
        yield from _rescoring(review.without_suspects, layout, folded=True)


def _rescoring(found: Rescoring, layout: Layout, *, folded: bool) -> Iterator[Block]:
    scale = layout.scales[found.measure]
    records = [
        {
            "System": system_name(system.cell) + layout.mark(system.cell),
            "All tasks": scale.number(system.before),
            "Without": scale.number(system.after),
            "Place": f"{system.place_before or '-'} to {system.place_after or '-'}"
            * bool(found.pairs),
        }
        for system in found.systems
    ]
    subject = measured(found.measure, found.cell)
    heading = f"Without {counted(found.tasks, 'task')}: {subject}"
    return table(heading, records, survival(found), folded=folded)


def _scope(scope: Scope) -> Iterator[Block]:
    def records(first: str, shares: list[Share]) -> list[dict[str, str]]:
        return [
            {
                first: clipped(share.name),
                "Mapped task by task": f"{share.mapped:,}",
                "At most": f"{share.at_most:,} of {share.tasks:,}",
                "Share": Scale.of_rates().number(share.at_most / share.tasks),
            }
            for share in sorted(shares, key=lambda share: -share.at_most / share.tasks)
        ]

    whole = scope.whole
    yield (
        f"{whole.mapped:,} of {whole.tasks:,} task statements are mapped one by one, and at most "
        f"{whole.at_most:,} are covered, in {scope.occupations_touched:,} of {scope.occupations:,} "
        "occupations. Every statement counts alike, however many people do it."
        + f" {counted(scope.unconfirmed, 'mapping is', 'mappings are')} unconfirmed, and left out."
        * bool(scope.unconfirmed)
    )
    yield from table("By benchmark", records("Benchmark", scope.benchmarks), brief=12)
    touched = [group for group in scope.groups if group.at_most]
    yield from table("By occupational group", records("Group", touched), brief=25)
    if left := [group.name for group in scope.groups if not group.at_most]:
        yield f"Groups left out: {'; '.join(left)}."
    candidates = [
        {"Benchmark": clipped(c.benchmark), "Id": c.task_id, "Occupation": c.title, "Task": c.task}
        for c in scope.candidates
    ]
    note = "A text search found these. They count only once you confirm them; see --suggest."
    yield from long_table("Candidates", candidates, note, brief=4)
