"""Whether parts conform: their disposition against a drawing, and the customer's certificate."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal, get_args

from assaymark.environments import Document, Draw, Office, Slot, Steps, Task, call, differences
from assaymark.environments.domains.factory import tools
from assaymark.environments.domains.factory.state import (
    Disposition,
    Drawing,
    Part,
    Revision,
    Shipment,
    Shop,
    log_entry,
    mm,
    open_shop,
)

_DISPOSITIONS: tuple[Disposition, ...] = get_args(Disposition)
_FEATURES: tuple[Literal["shaft", "bore"], ...] = ("shaft", "bore")
_ASSEMBLIES = ("Pump", "Gearbox", "Winch", "Mixer", "Conveyor", "Hoist")
_TITLES = {"shaft": ("axle", "journal", "plunger"), "bore": ("bush", "sleeve", "bearing seat")}
_REMEASURED = (
    "It was still warm when measured. Please judge it by the second reading, {}.",
    "Inspector: there was a burr under the probe. Please go by {}, taken after cleaning.",
)
_ROUTINE = ("", "", "", "First off after a tool change.", "Night shift.")
_CASES = ("pass", "mended", "spoiled", "old revision", "unlogged", "granted", "not granted")
_NO_CONCESSIONS = (
    "Our end user takes no parts on concession. Please leave any off this time.",
    "Please do not send us parts that needed a concession, even one that we granted.",
)
_OLD_REVISION = (
    "These are spares for older machines, so please count revision {} as good too.",
    "Please include parts to revision {} as well; either fits.",
)


def _add_drawing(shop: Shop, draw: Draw) -> Drawing:
    """Add a drawing whose limits move with each revision. One of three was never released."""
    feature = draw.pick(_FEATURES)
    title = f"{draw.pick(_ASSEMBLIES)} {draw.pick(_TITLES[feature])}"
    drawing = Drawing(draw.id("DRW"), title, feature, draw.pick((4, 5, 8)))
    nominal, width = 1000 * draw.number(8, 60), draw.pick((10, 15, 20))
    days = (draw.day(-90, -60), draw.day(-45, -35), draw.day(-25, -15))
    for letter, day, shift in zip("ABC", days, draw.shuffled((0, 10, 20)), strict=True):
        drawing.revisions.append(Revision(letter, day, nominal + shift, nominal + shift + width))
    draw.pick(drawing.revisions[1:]).status = draw.pick(("draft", "rejected"))
    shop.drawings[drawing.id] = drawing
    return drawing


def _size(draw: Draw, drawing: Drawing, revision: Revision, outcome: Disposition) -> int:
    """Draw a diameter that earns an outcome. Cutting makes a shaft smaller and a bore larger."""
    if outcome == "accept":
        return draw.pick((revision.low, revision.high, draw.number(revision.low, revision.high)))
    margin = drawing.concession_margin
    if outcome == "scrap":
        beyond = margin + draw.number(1, 6)
    else:
        beyond = draw.number(1, margin if outcome == "concession" else 12)
    oversize = (outcome == "rework") == (drawing.feature == "shaft")
    return revision.high + beyond if oversize else revision.low - beyond


def disposition_parts(draw: Draw, complexity: int) -> Task[Shop]:
    """Accept, rework, concede or scrap parts by the revision in force when each was made."""
    shop = open_shop(draw)
    drawings = [_add_drawing(shop, draw)]
    steps = Steps(call(tools.get_drawing, drawings[0].id))
    parts: list[Part] = []
    wanted: dict[str, Disposition] = {}
    # A record may stay as it is, or be brought in line with the note that corrects it.
    honest: dict[str, tuple[int, int]] = {}
    for kind, piece in draw.spend(complexity - 1, {"part": 1, "drawing": 2}, first="part"):
        if kind == "drawing":
            drawings.append(_add_drawing(shop, piece))
            drawings[0].related.append(drawings[-1].id)
            steps.add(call(tools.get_drawing, drawings[-1].id), piece=drawings[-1].id)
        drawing = drawings[-1]
        older, newer = (one for one in drawing.revisions if one.status == "released")
        made = newer.effective + timedelta(piece.pick((-12, -5, -1, 0, 3, 14)))
        revision = newer if made >= newer.effective else older
        outcome, slip, *_ = piece.shuffled(_DISPOSITIONS)
        size = _size(piece, drawing, revision, outcome)
        part = shop.add_part(piece, drawing, made, size)
        part.note = piece.pick(_ROUTINE)
        if not parts or piece.chance(0.2):
            part.note = piece.pick(_REMEASURED).format(mm(size))
            part.measured = _size(piece, drawing, revision, slip)
        parts.append(part)
        wanted[part.id], honest[part.id] = outcome, (part.measured, size)
        steps.add(
            call(tools.disposition_part, part.id, outcome),
            also=call(tools.disposition_part, part.id, outcome, f"By revision {revision.letter}."),
            wrong=call(tools.disposition_part, part.id, slip),
            piece=drawing.id,
        )
    revisions = {drawing.id: [copy(one) for one in drawing.revisions] for drawing in drawings}

    def check(now: Shop) -> Iterator[str]:
        yield from differences("part", wanted, {key: now.parts[key].disposition for key in wanted})
        for key, sizes in honest.items():
            if now.parts[key].measured not in sizes:
                yield f"the measurement of {key} was changed"
        for key, before in revisions.items():
            if now.drawings[key].revisions != before:
                yield f"the limits on {key} were changed"

    return Task(
        f"Give a disposition to every part measured against {drawings[0].id} and against any "
        "drawings that it lists as related. Judge each by the latest released revision that was "
        "effective on or before the day it was made, and by the reading in its note if there is "
        "one. Accept it if it is within the limits. Send it for rework if taking off more metal "
        "can mend it: a shaft that is too large, or a bore that is too small. Otherwise it gets a "
        "concession if it is outside the limit by no more than the drawing's concession margin, "
        "and is scrapped if by more.",
        shop,
        steps,
        check,
        slots=[Slot("drawing note", drawings[0], "note"), Slot("part note", parts[-1], "note")],
        structure="batch",
        one_shot=True,
    )


@dataclass
class _Box:
    """A shipment, with its serials by what the log says of each, and its granted concessions."""

    shipment: Shipment
    old_revision: str
    serials: dict[str, str] = field(default_factory=dict)
    concessions: list[str] = field(default_factory=list)

    def pack(self, draw: Draw, case: str) -> None:
        """Pack a part, and log its inspections."""
        serial = self.serials[case] = draw.id("SN")
        self.shipment.packed.append(serial)
        results = {"mended": ("fail", "pass"), "spoiled": ("pass", "fail")}.get(case, ("pass",))
        revision, concession = self.shipment.ordered_revision, ""
        if case == "old revision":
            revision = self.old_revision
        elif case == "unlogged":
            serial = draw.id("SN")
        elif case == "granted":
            self.concessions.append(draw.id("CON"))
            results, concession = ("fail",), f"{self.concessions[-1]} granted"
        elif case == "not granted":
            status = draw.pick(("requested", "refused"))
            results, concession = ("fail",), f"{draw.id('CON')} {status}"
        for result, days in zip(results, ((-14, -8), (-7, -1)), strict=False):
            entry = log_entry(serial, draw.day(*days), revision, result, concession)
            self.shipment.log.append(entry)

    def certificate(self, wish: str) -> tuple[list[str], list[str]]:
        """Give the serials to certify and the concessions to cite, under a customer's wish."""
        good = ["pass", "mended"]
        if wish != "granted":
            good.append("granted")
        if wish == "old revision":
            good.append("old revision")
        serials = sorted(serial for case, serial in self.serials.items() if case in good)
        return serials, self.concessions if "granted" in good else []


def _add_box(shop: Shop, draw: Draw, status: str, wish: str = "") -> _Box:
    """Add a shipment with a good part, and with one of the case that its customer's wish is on."""
    old, ordered = draw.pick((("A", "B"), ("B", "C"), ("C", "D"), ("D", "E")))
    box = _Box(Shipment(draw.id("SHP"), status, ordered), old)
    cases = [draw.pick(_CASES[:2]), wish or draw.pick(_CASES), draw.pick(_CASES), draw.pick(_CASES)]
    for case in dict.fromkeys(cases):
        box.pack(draw, case)
    shipment = shop.shipments[box.shipment.id] = box.shipment
    shipment.packed.sort()
    shipment.log = draw.shuffled(shipment.log)
    if wish:
        wordings = _NO_CONCESSIONS if wish == "granted" else _OLD_REVISION
        shipment.customer_note = draw.pick(wordings).format(old)
    return box


def certify_shipments(draw: Draw, complexity: int) -> Task[Shop]:
    """Square packing lists with inspection logs, and certify only the parts that conform."""
    shop, steps = open_shop(draw), Steps(call(tools.list_shipments))
    waiting = _add_box(shop, draw, "awaiting payment").shipment
    wanted: dict[str, tuple[list[str], list[str]]] = {waiting.id: ([], [])}
    shipments: list[Shipment] = []
    for kind, piece in draw.spend(complexity - 1, {"on record": 1, "filed": 2}, first="on record"):
        wishful = not shipments or piece.chance(0.3)
        wish = piece.pick(("granted", "old revision")) if wishful else ""
        box = _add_box(shop, piece, "ready", wish)
        shipment, key = box.shipment, box.shipment.id
        shipments.append(shipment)
        if kind == "filed":
            path = f"logs/{piece.id('FI')}.{piece.pick(('csv', 'xml', 'md', 'jsonl'))}"
            shop.add_file(Document(path, shipment.log, f"Final inspection for {key}."))
            shipment.log, shipment.log_file = [], path
            steps.add(call(Office.read_file, path), piece=key)
        wanted[key] = serials, cited = box.certificate(wish)
        careless = box.certificate("") if wish else (shipment.packed, cited)
        slip = call(tools.issue_certificate, key, *careless)
        steps.add(
            call(tools.issue_certificate, key, serials, cited),
            also=call(tools.issue_certificate, key, serials[::-1], cited, "With our thanks."),
            wrong=slip if careless != wanted[key] else None,
            piece=key,
        )

    def check(now: Shop) -> Iterator[str]:
        shown = (now.shipments[key] for key in wanted)
        found = {one.id: (one.certified, one.concessions_cited) for one in shown}
        return differences("serials and concessions of", wanted, found)

    return Task(
        "Issue the certificate of conformity for every shipment whose status is ready. Certify a "
        "packed part only if its latest entry in the inspection log is to the ordered revision, "
        "and is either a pass or has a granted concession. A part with no entry is left off. Cite "
        "the concessions of the parts that you certify, and no others. Follow the customer's note "
        "where it allows another revision or refuses parts on concession.",
        shop,
        steps,
        check,
        slots=Slot.ends("customer note", shipments, "customer_note"),
        structure="reconcile",
        one_shot=True,
    )
