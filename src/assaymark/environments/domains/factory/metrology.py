"""Work with fine measurements: a gauge's chain of calibrations, and selective assembly."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Literal

from assaymark.environments import Document, Draw, Office, Slot, Steps, Task, call, differences
from assaymark.environments.domains.factory import tools
from assaymark.environments.domains.factory.state import (
    NATIONAL,
    Calibration,
    Component,
    Instrument,
    Report,
    Shop,
    mm,
    open_shop,
)

_GAUGES = ("Bore micrometer", "Height gauge", "Dial comparator", "Air gauge")
_STANDARDS = ("Gauge block set", "Setting ring", "Step gauge", "Length bar", "Master plug")
_ROUTINE = ("", "", "Kept in the clean room.", "Case replaced.", "Wipe with oil after use.")
_MISPRINTS = (
    "From the laboratory: {} misprints the uncertainty. Please use {} nm.",
    "Erratum to {}: please read the uncertainty as {} nm.",
)
_WITHDRAWALS = (
    "From the laboratory: {} was issued in error. Please treat it as if it had never existed.",
    "Please pass over {}: the room was too warm that day, and the laboratory has voided it.",
)
_LOOSER = (
    "This one runs hot. Please give it {} to {} microns of clearance instead.",
    "To be plated later: please allow {} to {} microns rather than the usual.",
)
_DAMAGED = ("Dropped after measuring. Please do not use it.", "Scored; please leave it out.")


def _calibrate(draw: Draw, instrument: Instrument, issued: date, against: str) -> Calibration:
    certificate = Calibration(draw.id("CAL"), issued, against, 10 * draw.number(1, 9))
    instrument.certificates.append(certificate)
    return certificate


def _add_history(
    shop: Shop, draw: Draw, instrument: Instrument, used: date, against: str, *, noted: bool
) -> tuple[Calibration, int]:
    """Give an instrument the certificate in force when it was used, among others that were not.

    Returns:
        That certificate, and its true uncertainty.
    """
    age = draw.number(2, 12)
    issued = used - timedelta(age)
    right = _calibrate(draw, instrument, issued, against)
    uncertainty = right.uncertainty_nm
    spare = shop.add_instrument(draw, draw.pick(_STANDARDS))
    _calibrate(draw, spare, issued - timedelta(draw.number(380, 420)), NATIONAL)
    if draw.chance(0.6):
        _calibrate(draw, instrument, used + timedelta(draw.number(1, 20)), spare.id)
    if draw.chance(0.5):
        earlier = issued - timedelta(draw.number(180, 365))
        _calibrate(draw, instrument, earlier, draw.pick((against, spare.id)))

    instrument.note = draw.pick(_ROUTINE)
    if noted and draw.chance(0.5):
        right.uncertainty_nm += 10 * draw.number(1, 5)
        instrument.note = draw.pick(_MISPRINTS).format(right.id, uncertainty)
    elif noted:
        void = _calibrate(draw, instrument, used - timedelta(draw.number(0, age - 1)), spare.id)
        instrument.note = draw.pick(_WITHDRAWALS).format(void.id)
    return right, uncertainty


def trace_calibration(draw: Draw, complexity: int) -> Task[Shop]:
    """Follow a gauge's calibrations, each as of its own date, up to the national standard."""
    shop, report = open_shop(draw), Report(draw.id("MR"))
    shop.reports[report.id] = report
    measured = used = draw.day(-45, -25)
    chain = [shop.add_instrument(draw, draw.pick(_GAUGES))]
    steps, total, root, gauge_share = Steps(), 0, "", 0
    for _, piece in draw.spend(complexity - 1, {"link": 1}):
        instrument, against = chain[-1], NATIONAL
        if len(chain) < complexity - 1:
            upper = piece.part("standard")
            chain.append(shop.add_instrument(upper, upper.pick(_STANDARDS)))
            against = chain[-1].id
        noted = piece.chance(0.2) or not root
        certificate, uncertainty = _add_history(shop, piece, instrument, used, against, noted=noted)
        gauge_share = gauge_share or uncertainty
        used, root, total = certificate.issued, certificate.id, total + uncertainty
        steps.add(call(tools.get_instrument, instrument.id))

    # The mistake is to ignore the gauge's own note, and go by its certificates as printed.
    gauge = chain[0]
    right = gauge.certificates[0]
    printed = max((c for c in gauge.certificates if c.issued <= measured), key=lambda c: c.issued)
    careless = (root, total - gauge_share + printed.uncertainty_nm)
    if printed is not right:
        (other_root,) = shop.instruments[printed.against].certificates
        careless = (other_root.id, printed.uncertainty_nm + other_root.uncertainty_nm)
    steps.add(
        call(tools.issue_trace_statement, report.id, root, total),
        also=call(tools.issue_trace_statement, report.id, root.lower(), total, "As requested."),
        wrong=call(tools.issue_trace_statement, report.id, *careless),
    )
    due = {one.id: one.due for one in chain}

    def check(now: Shop) -> Iterator[str]:
        found = {report.id: now.reports[report.id].statement}
        yield from differences("root and uncertainty of", {report.id: (root, total)}, found)
        yield from differences("due date of", due, {key: now.instruments[key].due for key in due})

    return Task(
        f"Issue the statement of traceability for {report.id}, which was measured with {gauge.id} "
        f"on {measured}. For an instrument, take the latest certificate issued on or before the "
        "day on which it was used. The standard that this names was used on the day of that "
        f"certificate's issue. Go on so until a certificate is against {NATIONAL}: that is the "
        "root. The total uncertainty is the plain sum over the certificates taken, the root "
        "included. Follow an instrument's note where it corrects or voids a certificate. Due "
        "dates play no part.",
        shop,
        steps,
        check,
        slots=Slot.ends("instrument note", chain, "note"),
        structure="chain",
        one_shot=True,
    )


@dataclass
class _Bench:
    """The trays, and what is true of their parts once the remarks are taken into account."""

    shop: Shop
    usual: range
    sizes: dict[str, int] = field(default_factory=dict)
    clearances: dict[str, range] = field(default_factory=dict)
    damaged: list[str] = field(default_factory=list)

    def put(
        self, draw: Draw, tray: Document, kind: Literal["housing", "pin"], size: int, remark: str
    ) -> str:
        """Put a part on a tray, and in the tray's report."""
        key = draw.id("HSG" if kind == "housing" else "PIN")
        self.shop.components[key] = Component(key, kind, tray.name)
        self.sizes[key] = size
        tray.rows.append({"part": key, "kind": kind, "diameter_mm": mm(size), "remark": remark})
        return key

    def add_pair(self, draw: Draw, tray: Document, bore: int, steps: Steps) -> None:
        """Add a housing and a pin that fits it, with pins that only seem to."""
        first, allowed, remark = not self.clearances, self.usual, ""
        if first or draw.chance(0.15):
            allowed = range(self.usual.start + 10, self.usual.stop + 10)
            remark = draw.pick(_LOOSER).format(allowed[0], allowed[-1])
        housing = self.put(draw, tray, "housing", bore, remark)
        self.clearances[housing] = allowed
        pin = self.put(draw, tray, "pin", bore - draw.pick(allowed), "")
        decoy = ""
        if first or draw.chance(0.2):
            decoy = self.put(draw, tray, "pin", bore - draw.pick(allowed), draw.pick(_DAMAGED))
            self.damaged.append(decoy)
        if remark:
            decoy = self.put(draw, tray, "pin", bore - draw.pick(self.usual), "")
        right = call(tools.pair_parts, housing, pin)
        slip = [call(tools.pair_parts, housing, decoy)] if decoy else []
        mended = [*slip, call(tools.unpair_part, housing), right] if slip else None
        steps.add(right, also=mended, wrong=slip, piece=tray.name)

    def faults(self, now: Shop) -> Iterator[str]:
        """Say what is wrong with the pairs, whichever pins were chosen."""
        for housing, allowed in self.clearances.items():
            if not (pin := now.components[housing].mate):
                yield f"{housing} has no pin"
            elif pin in self.damaged:
                yield f"{housing} has the damaged {pin}"
            elif (clearance := self.sizes[housing] - self.sizes[pin]) not in allowed:
                yield f"{housing} has {clearance} microns of clearance with {pin}"


def match_fits(draw: Draw, complexity: int) -> Task[Shop]:
    """Give every housing a pin with the right clearance, where one choice can block another."""
    shop, least = open_shop(draw), draw.number(4, 8)
    bench, steps = _Bench(shop, range(least, least + 5)), Steps()
    trays: list[Document] = []

    def open_tray(piece: Draw) -> int:
        """Start a tray, and give the size from which its bores rise."""
        path = f"trays/{piece.id('TRAY')}.{piece.pick(('csv', 'tsv', 'csv', 'html'))}"
        trays.append(shop.add_file(Document(path, text=f"Measured by {piece.pick(inspectors)}.")))
        steps.add(call(Office.read_file, path), piece=path if len(trays) > 1 else None)
        return 1000 * piece.number(8, 30)

    inspectors = [draw.person() for _ in range(3)]
    bore = open_tray(draw)
    # A piece of one call adds a pair to the latest tray. Any other is a tray with its pairs.
    for calls, piece in draw.spend(complexity - 1, {n: n for n in (1, 3, 4, 5, 6)}, first=1):
        if calls > 1:
            bore = open_tray(piece)
        for _ in range(max(1, calls - 1)):
            bore += piece.number(1, 4)
            bench.add_pair(piece, trays[-1], bore, steps)
    last_row = trays[-1].rows[-1]
    for tray in trays:
        tray.rows.sort(key=lambda row: row["part"])
    if others := [tray.name for tray in trays[1:]]:
        trays[0].text += f" The other trays of this job: {', '.join(others)}"

    return Task(
        f"Pair every housing in {trays[0].name}, and in any other trays that it lists, with a pin "
        "from its own tray. The clearance is the housing's diameter less the pin's, and must be "
        f"from {least} to {least + 4} microns, both included. Each pin serves once, and some may "
        "be left over. Follow the remarks where they ask for another clearance or rule a pin out. "
        "Any pairing that meets all this will do.",
        shop,
        steps,
        bench.faults,
        slots=[
            Slot("first tray", trays[0], "text", "file"),
            Slot("last remark", last_row, "remark", "file"),
        ],
        structure="allocate",
    )
