"""One model, harness, attack, environment or goal seems to be spelt in two ways."""

from collections.abc import Iterator

from assaymark.analysis.checks.kinds import Kind
from assaymark.analysis.evidence import Evidence
from assaymark.receipt.types import Finding
from assaymark.text import listed, lookalikes, quoted

CODE = "similar-names"
_KIND = Kind(
    CODE,
    "They are kept apart, so if they are one thing its trials are split between two figures.",
    "Spell the name one way. If they really differ, waive this.",
)


def check(evidence: Evidence) -> Iterator[Finding]:
    """Warn of names that differ only in case, width, spacing or punctuation."""
    cases = evidence.cases
    names: dict[str, list[str | None]] = {
        key: [value for t in cases.cells if isinstance(value := t.cell.get(key), str)]
        for key in ("model", "harness", "attack")
    }
    names |= {"environment": cases.index.environment.names, "goal": cases.index.goal_name.names}
    for key, values in names.items():
        for alike in lookalikes(filter(None, values)):
            spellings = listed([quoted(name) for name in alike])
            message = f"The {key} names {spellings} differ only in case, spacing or punctuation."
            yield _KIND.finding("warning", [], message, spellings=len(alike))
