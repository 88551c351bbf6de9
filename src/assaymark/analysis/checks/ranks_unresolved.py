"""The data cannot put the systems in one order."""

from collections.abc import Iterator

from assaymark.analysis.checks.kinds import Kind
from assaymark.analysis.evidence import Evidence
from assaymark.receipt.phrases import measured, system_name
from assaymark.receipt.types import Finding

CODE = "ranks-unresolved"
_KIND = Kind(
    CODE,
    "A table sorted by score shows an order that other tasks could reverse.",
    "Quote rank ranges. To separate two systems, run both on more tasks.",
)


def check(evidence: Evidence) -> Iterator[Finding]:
    """Give a note for each ranking with a pair that cannot be told apart."""
    order = [measure.name for measure in evidence.measures]
    for ranking in sorted(evidence.rankings, key=lambda r: (order.index(r.measure), -r.pairs)):
        if ranking.pairs_apart == ranking.pairs:
            continue
        leaders = [rank for rank in ranking.ranks if rank.best == 1]
        top = f"{len(leaders)} of the systems could be first."
        if len(leaders) == 1:
            top = f"{system_name(leaders[0].cell)} is first."
        unresolved = ranking.pairs - ranking.pairs_apart
        fact = f"{unresolved:,} of {ranking.pairs:,} pairs of systems cannot be told apart. {top}"
        if ranking.pairs == 1:
            names = " and ".join(system_name(rank.cell) for rank in ranking.ranks)
            fact = f"{names} cannot be told apart."
        subject = measured(ranking.measure, ranking.cell)
        yield _KIND.finding(
            "note",
            [ranking.cell],
            f"On {subject}, {fact}",
            systems=len(ranking.ranks),
            pairs=ranking.pairs,
            unresolved=unresolved,
            could_be_first=len(leaders),
        )
