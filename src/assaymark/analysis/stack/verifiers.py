"""The verifier's part of the receipt."""

from assaymark.analysis.scores import figure
from assaymark.receipt.base import Cell
from assaymark.receipt.pairing_types import Fraction, Verifier
from assaymark.stats.repair import Part, net_gain, repair_rates
from assaymark.trials.details import Verified


def verifier(trials: Verified, cell: Cell, *, simulated: bool = False) -> Verifier:
    """Describe the verifier of one cell."""
    parts = repair_rates(trials.flagged, trials.before, trials.after, trials.tasks)
    return Verifier(
        cell=cell,
        net=figure(net_gain(trials.before, trials.after, trials.tasks)),
        excluded=trials.excluded,
        changed_unflagged=int((~trials.flagged & (trials.before != trials.after)).sum()),
        simulated=simulated,
        **{name: _fraction(part) for name, part in parts.items()},
    )


def _fraction(part: Part) -> Fraction:
    found = part.interval
    return Fraction(part.hits, part.of, found.value, found.low, found.high, found.reason)
