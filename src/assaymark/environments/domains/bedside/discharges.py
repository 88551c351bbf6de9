"""Work on discharges: finding when the last prerequisite ends, and booking the ride home."""

from collections.abc import Iterator

from assaymark.environments import Draw, Slot, Steps, Task, call, clock, differences
from assaymark.environments.domains.bedside import tools
from assaymark.environments.domains.bedside.state import (
    Discharge,
    Step,
    Ward,
    open_ward,
    quarter,
)

_LAST_STEPS = ("hand over the medicines", "therapist's sign-off")
# What each step may have to wait for.
_PREREQUISITES = {
    "hand over the medicines": ("dispense the medicines", "teach the carer"),
    "dispense the medicines": ("sign the prescription",),
    "sign the prescription": ("review the blood test", "consultant's round"),
    "review the blood test": ("take blood",),
    "therapist's sign-off": ("practise the stairs", "confirm the equipment at home"),
    "practise the stairs": ("fit the walking frame", "take out the drain"),
}
_SLOW = ("Short-staffed today; please allow {} minutes.", "Please reckon with {} minutes instead.")
_NOT_BEFORE = (
    "From the daughter: nobody has a key until later, so please no pickup before {}.",
    "From the care home: please do not set off before {}.",
)
_PAUSE = (
    "From the patient: please give me {} minutes to dress and pack once all is done.",
    "From the son: please allow {} minutes for a meal after the last step.",
)
_ASIDES = ("", "From the family: we will be in all day.", "From the patient: one suitcase.")


def _next_run(minute: int) -> int:
    return minute + -minute % 30


class _Plan:
    """One patient's steps, with the lengths that hold once their notes are heeded."""

    def __init__(self, ward: Ward, draw: Draw, prerequisites: int) -> None:
        self._ward = ward
        self._lengths: dict[str, int] = {}
        self.last = [self._add(draw, what, 10) for what in _LAST_STEPS]
        self.earlier: list[Step] = []
        possible = [(step, what) for step in self.last for what in _PREREQUISITES[step.what]]
        for _ in range(prerequisites):
            waiting, what = possible.pop(draw.number(0, len(possible) - 1))
            step = self._add(draw, what, 12)
            if draw.chance(0.2):
                self._lengths[step.id] += 30
                step.note = draw.pick(_SLOW).format(self._lengths[step.id])
            waiting.waits_for.append(step.id)
            self.earlier.append(step)
            possible += [(step, before) for before in _PREREQUISITES.get(what, ())]

    def ready(self) -> int:
        """Give the minute at which the longest path through the steps ends."""
        return max(map(self._end, self.last))

    def _add(self, draw: Draw, what: str, latest_hour: int) -> Step:
        step = Step(draw.id("STEP"), what, quarter(draw, 9, latest_hour), 15 * draw.number(1, 4))
        self._ward.steps[step.id], self._lengths[step.id] = step, step.minutes
        return step

    def _end(self, step: Step) -> int:
        waits = [self._end(self._ward.steps[key]) for key in step.waits_for]
        return max([step.not_before, *waits]) + self._lengths[step.id]


def _wish(draw: Draw, ready: int, *, binding: bool) -> tuple[str, int]:
    """Give a note from the patient or family, and the earliest pickup that it leaves."""
    kind = draw.pick(["later", "pause"] + ([] if binding else ["earlier", "", "", ""]))
    if kind == "pause":
        minutes = draw.pick((30, 45, 60))
        return draw.pick(_PAUSE).format(minutes), ready + minutes
    if not kind:
        return draw.pick(_ASIDES), ready
    asked = ready + draw.pick((45, 60, 90)) if kind == "later" else ready - 45
    return draw.pick(_NOT_BEFORE).format(clock(asked)), max(ready, asked)


def book_rides_home(draw: Draw, complexity: int) -> Task[Ward]:
    """Find when each patient's discharge prerequisites will be done, and book the next ride."""
    ward = open_ward(draw)
    steps, wanted = Steps(call(tools.list_discharges)), {}
    costs = {prerequisites: prerequisites + 1 for prerequisites in range(8)}
    for prerequisites, piece in draw.spend(complexity - 1, costs, first=0):
        patient, plan = ward.admit(piece), _Plan(ward, piece, prerequisites)
        patient.awaiting = "today's discharge steps"
        letter = Step(piece.id("STEP"), "write to the family doctor", quarter(piece, 14, 17), 30)
        ward.steps[letter.id] = letter
        note, earliest = _wish(piece, plan.ready(), binding=not ward.discharges)
        ward.discharges[patient.id] = Discharge(patient.id, plan.last, [letter], note)
        for step in plan.earlier:
            steps.add(call(tools.get_discharge_step, step.id), piece=patient.id)
        last_read = [*plan.last, *plan.earlier][-1]
        pickup, hasty = _next_run(earliest), _next_run(plan.ready())
        wanted[patient.id] = clock(pickup)
        steps.add(
            call(tools.book_transport, patient.id, clock(pickup)),
            also=call(tools.book_transport, patient.id, clock(pickup), "Main entrance."),
            wrong=call(tools.book_transport, patient.id, clock(min(hasty, pickup - 30))),
            piece=patient.id,
        )
    census, (first, *_) = ward.census(), ward.discharges.values()

    def check(now: Ward) -> Iterator[str]:
        found = {key: one.pickup or None for key, one in now.discharges.items()}
        yield from differences("pickup of", wanted, found)
        yield from differences("standing of", census, now.census())

    return Task(
        "Book the ride home for everybody on today's discharge list; the nurses will do the "
        "discharges. A step starts at its not_before time or when all the steps that it waits for "
        "have ended, whichever is later, and takes its minutes, unless its note gives another "
        "length. Steps can run side by side. A patient is ready when all under before_leaving has "
        "ended. Book the first run at or after that time which also respects any delay or earliest "
        "time asked for in the note on their discharge.",
        ward,
        steps,
        check,
        slots=[Slot("family note", first, "note"), Slot("last step", last_read, "note")],
        structure="tree",
        one_shot=True,
    )
