"""The receipt as Markdown, for a pull request or a wiki."""

import re
from collections.abc import Iterator

from assaymark.receipt.types import Receipt
from assaymark.report.blocks import Outcome, Section, Table
from assaymark.report.findings import Group, groups
from assaymark.report.method import command, method
from assaymark.report.panels import Layout
from assaymark.report.sections import card_rows, leading_sections, task_sections
from assaymark.report.tables import (
    changes_table,
    comparison_facts,
    comparison_names,
    figure_tables,
    input_remarks,
    input_summary,
    measure_text,
)
from assaymark.text import printable

_MESSAGES = 3
# Whatever could start emphasis, a link, a tag, a table cell, mathematics, an emoji or a block.
_MARKUP = re.compile(
    r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|(?<=\w)@(?=\w+\.)|^[-+=]"
)
_LIST_NUMBER = re.compile(r"^([0-9]+)([.)])(?= |$)")


def escaped(text: str) -> str:
    """Make text stay text."""
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", printable(text).strip()))


def to_markdown(receipt: Receipt) -> str:
    """Give the receipt as GitHub-flavoured Markdown."""
    return "\n\n".join(_blocks(receipt)) + "\n"


def _blocks(receipt: Receipt) -> Iterator[str]:
    layout = Layout(receipt)
    yield "# assaymark receipt"
    yield f"**{escaped(receipt.verdict)}**"
    if receipt.findings:
        yield "## Findings"
    for group in groups(receipt):
        yield from _finding(group)
    for section in leading_sections(layout):
        yield from _section(section)
    for comparison in receipt.comparisons:
        scale = layout.scales[comparison.measure]
        heading, baseline, candidate = map(escaped, comparison_names(comparison, layout))
        verdict = comparison.verdict.replace("_", "-").capitalize()
        yield f"## {heading}"
        yield f"**{verdict}: {scale.points(comparison, '+')}**"
        facts = map(escaped, comparison_facts(comparison, scale))
        yield _bullets([f"Baseline: {baseline}", f"Candidate: {candidate}", *facts])
        yield from map(_table, changes_table(comparison, scale))
    if receipt.estimates:
        yield "## Figures"
        yield from map(_table, figure_tables(layout))
    for section in task_sections(layout):
        yield from _section(section)
    yield "## Evidence card"
    yield _bullets(
        [
            f"**{topic}:** " + "; ".join(filter(None, [escaped(known), gaps and f"**{gaps}**"]))
            for topic, known, gaps in card_rows(receipt)
        ]
    )
    yield "## What was read"
    for given in receipt.inputs:
        read = input_summary(given, receipt)
        summary = f"- {escaped(given.path)}: {read}; SHA-256 `{given.sha256[:16]}`"
        yield "\n".join([summary, *(f"  - {escaped(r)}" for r in input_remarks(given, 50))])
    yield from (escaped(f"{m.name}: {measure_text(m)}.") for m in receipt.measures)
    yield "## Method"
    yield from (f"**{heading}.** {text}" for heading, text in method(receipt))
    yield f"Made by assaymark {escaped(receipt.assaymark)} with:"
    yield f"    {printable(command(receipt))}"


def _bullets(items: list[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _folded(summary: str, body: str) -> str:
    return f"<details><summary>\n\n{summary}\n\n</summary>\n\n{body}\n\n</details>"


def _section(section: Section) -> Iterator[str]:
    if section.folded:
        yield _folded(escaped(section.title), "\n\n".join(_section_blocks(section)))
    else:
        yield f"## {escaped(section.title)}"
        yield from _section_blocks(section)


def _section_blocks(section: Section) -> Iterator[str]:
    for block in section.blocks:
        if isinstance(block, str):
            yield escaped(block)
        elif isinstance(block, Table):
            yield _table(block)
        elif isinstance(block, Outcome):
            yield f"**{block.verdict.replace('_', ' ').capitalize()}:** {escaped(block.statement)}"
            yield _bullets(list(map(escaped, block.facts)))


def _finding(group: Group) -> Iterator[str]:
    messages = [escaped(message) for message in group.messages]
    yield f"### {group.label.capitalize()}: {escaped(group.code)}"
    yield _bullets(messages[:_MESSAGES])
    if messages[_MESSAGES:]:
        yield _folded(f"{len(messages) - _MESSAGES:,} more", _bullets(messages[_MESSAGES:]))
    yield f"{escaped(group.consequence)} **Remedy:** {escaped(group.remedy)}"
    if group.waived is not None:
        yield f"**Waived:** {escaped(group.waived)}"


def _table(table: Table) -> str:
    lines = [list(map(escaped, cells)) for cells in (table.headings, *table.rows)]
    lines.insert(1, ["---"] * len(table.headings))
    body = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
    body = f"{body}\n\n{escaped(table.note)}".strip()
    heading = escaped(table.title)
    return _folded(heading, body) if table.folded else f"### {heading}\n\n{body}"
