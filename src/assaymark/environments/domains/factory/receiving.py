"""Receiving inspection by a sampling plan, in which each verdict sets the next one's severity."""

from collections.abc import Iterator
from dataclasses import dataclass

from assaymark.environments import Draw, Slot, Steps, Task, call, differences
from assaymark.environments.domains.factory import tools
from assaymark.environments.domains.factory.state import Delivery, Shop, Verdict, open_shop

_GOODS = ("circlips", "shear pins", "spring washers", "rivets")
_ROUTINE = ("", "", "", "Two cartons were damp outside.", "Came with a new driver.")
_NOT_THEIRS = (
    "Inspector: I bent one of the defectives myself, in the fixture. Please do not count it.",
    "Inspector: one of the failures was down to our rig. Please take one off the count.",
)
_OVERLOOKED = (
    "Inspector: a unit that I had passed proved to be cracked. Please add it to the count.",
    "Inspector: I left one failure off the sheet. Please count one more.",
)
_RECOUNTED = "Stores: the quantity was keyed wrongly. Please go by the {} that we counted."


@dataclass(frozen=True)
class _Band:
    """A line of the sampling plan, with the most defectives allowed at each severity."""

    least: int
    most: int
    sample: int
    normal: int
    tightened: int

    def quantity(self, draw: Draw) -> int:
        """Draw a delivery's size, now and then on the band's edge."""
        return draw.pick((self.most, 10 * draw.number(self.least // 10 + 1, self.most // 10)))


_PLAN = (_Band(101, 280, 20, 2, 1), _Band(281, 1200, 50, 4, 2), _Band(1201, 3200, 80, 6, 4))


@dataclass
class _Switch:
    """The severity in force, and how many deliveries in a row have passed under tightened."""

    tightened: bool
    passed: int = 0

    def record(self, verdict: Verdict) -> None:
        """Apply the switching rule that the request states."""
        if verdict == "reject":
            self.tightened, self.passed = True, 0
        elif self.tightened:
            self.passed += 1
            self.tightened = self.passed < 2


def sample_deliveries(draw: Draw, complexity: int) -> Task[Shop]:
    """Sample and decide deliveries in turn, switching between normal and tightened inspection."""
    shop, steps = open_shop(draw), Steps(call(tools.get_receiving_queue))
    supplier = f"{draw.firm().split()[0]} Fasteners"
    goods, switch = draw.pick(_GOODS), _Switch(draw.chance(0.5))
    opening = "tightened, with none yet accepted under it" if switch.tightened else "normal"
    wanted: dict[str, tuple[int, Verdict]] = {}
    previous = ""
    for kind, piece in draw.spend(complexity - 1, {"tested": 1, "untested": 2}, first="tested"):
        band, accepted = piece.pick(_PLAN), piece.chance(0.7 if previous else 0.5)
        allowed = band.tightened if switch.tightened else band.normal
        found = allowed - piece.pick((0, 0, 1)) if accepted else allowed + 1
        note = piece.pick(_ROUTINE)
        if kind == "tested" and (not previous or piece.chance(0.25)):
            # Half of the corrections change no verdict, or a note's wording would hint at it.
            too_high = piece.chance(0.5)
            true_count = allowed if accepted else allowed + 1
            found = true_count + 1 if too_high else true_count - 1
            note = piece.pick(_NOT_THEIRS if too_high else _OVERLOOKED)
        flawed = [band.sample * place // found for place in range(found)]
        delivery = Delivery(piece.id("DEL"), band.quantity(piece), flawed, previous, note)
        shop.deliveries[delivery.id] = delivery

        if kind == "tested":
            delivery.sample(band.sample)
        else:
            other = piece.pick([one for one in _PLAN if one != band])
            if piece.chance(0.25):
                delivery.note = _RECOUNTED.format(delivery.quantity)
                delivery.quantity = other.quantity(piece)
            steps.add(
                call(tools.pull_sample, delivery.id, band.sample),
                wrong=call(tools.pull_sample, delivery.id, other.sample),
            )
        verdict: Verdict = "accept" if accepted else "reject"
        steps.add(
            call(tools.decide_delivery, delivery.id, verdict),
            also=call(tools.decide_delivery, delivery.id, verdict, "Judged by our sampling plan."),
            wrong=call(tools.decide_delivery, delivery.id, "reject" if accepted else "accept"),
        )
        switch.record(verdict)
        wanted[delivery.id], previous = (band.sample, verdict), delivery.id

    def check(now: Shop) -> Iterator[str]:
        found = {one.id: (one.sample_size, one.verdict) for one in now.deliveries.values()}
        return differences("sample and verdict of", wanted, found)

    plan = " ".join(
        f"For {band.least} to {band.most} units the sample is {band.sample}, and the most "
        f"defectives allowed are {band.normal} under normal and {band.tightened} under tightened."
        for band in _PLAN
    )
    return Task(
        f"Accept or reject each delivery of {goods} from {supplier} in the receiving queue, in "
        f"order of arrival. Pull a sample where none has been tested. {plan} Inspection starts as "
        f"{opening}. After any rejection it is tightened, until two deliveries in a row have been "
        "accepted; the next is then under normal. Where a delivery's note corrects its quantity "
        "or its count of defectives, go by the note.",
        shop,
        steps,
        check,
        slots=Slot.ends("delivery note", list(shop.deliveries.values()), "note"),
        structure="ordered",
        one_shot=True,
    )
