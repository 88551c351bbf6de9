"""Work with beds: placing admissions, and freeing a bed by a row of moves."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from assaymark.environments import Call, Draw, Slot, Steps, Task, call, differences
from assaymark.environments.domains.bedside import tools
from assaymark.environments.domains.bedside.state import Bed, Move, Patient, Ward, open_ward

_BAY_SIZE = 6
_COHORTS = ("none", "none", "strain Lorn", "strain Vesk")
_EQUIPMENT = ("oxygen", "hoist", "monitor")
_WISHES = {
    "window": ("Panics in closed spaces; please find a bed by a window.", "Window bed, please."),
    "near desk": (
        "Wanders at night, so please place near the desk.",
        "Family asks for a bed near the nurses' desk, please.",
    ),
    "near toilet": ("Unsteady on foot. Please keep the walk to the toilet short.",),
}
_REMARKS = ("", "", "Glasses are in the blue bag.", "Had a window last time, but does not mind.")
_ESCORT = (
    "Gets confused in corridors; please send a nurse along.",
    "Please do not let the porter go alone: a nurse must escort.",
)
_LIE_FLAT = ("Dizzy since breakfast, so please send a trolley.", "Please move lying down today.")
_ROUTINE = ("", "", "Belongings are packed.", "Needed an escort last week, but no longer does.")


def _bay(ward: Ward, draw: Draw, sex: str, isolation: str) -> str:
    """Open a bay whose one patient settles who else may lie there."""
    room = draw.id("BAY")
    occupant = ward.admit(draw, ward.add_bed(draw, room))
    occupant.sex, occupant.isolation = sex, isolation
    return room


def _room_for(ward: Ward, draw: Draw, patient: Patient, bays: dict[tuple[str, str], str]) -> str:
    """Give a room that suits a patient and has space for two more beds."""
    if patient.isolation == "strict":
        return draw.id("SIDE")
    cohort = (patient.sex, patient.isolation)
    if cohort not in bays or len(ward.rooms[bays[cohort]]) > _BAY_SIZE - 2:
        bays[cohort] = _bay(ward, draw, *cohort)
    return bays[cohort]


def _misplaced(ward: Ward, patient: Patient, required: list[str]) -> Iterator[str]:
    if not patient.reserved_bed:
        yield f"{patient.id} has no bed."
        return
    bed = ward.beds[patient.reserved_bed]
    if lacking := [feature for feature in required if feature not in bed.features]:
        yield f"{bed.id} lacks what {patient.id} needs: {', '.join(lacking)}."
    if patient.isolation == "strict" and len(ward.rooms[bed.room]) > 1:
        yield f"{patient.id} is not in a side room."
    if any(other.isolation != patient.isolation for other in ward.roommates(bed)):
        yield f"{patient.id} shares {bed.room} with somebody whose isolation differs."


def place_admissions(draw: Draw, complexity: int) -> Task[Ward]:
    """Find every admission a bed, keeping sexes and germs apart and meeting their needs."""
    ward = open_ward(draw)
    steps = Steps(call(tools.get_bed_board))
    bays: dict[tuple[str, str], str] = {}
    required: dict[str, list[str]] = {}
    for number, (_, piece) in enumerate(draw.spend(complexity - 1, {"admission": 1})):
        patient = ward.admit(piece)
        ward.waiting.append(patient.id)
        patient.isolation = "strict" if number and piece.chance(0.15) else piece.pick(_COHORTS)
        patient.needs = piece.shuffled(_EQUIPMENT)[: piece.number(0, 2)]
        patient.note, features = piece.pick(_REMARKS), list(patient.needs)
        if not number or piece.chance(0.3):
            features.append(piece.pick(list(_WISHES)))
            patient.note = piece.pick(_WISHES[features[-1]])
        required[patient.id] = features

        room, wrong = _room_for(ward, piece, patient, bays), None
        right = call(tools.reserve_bed, patient.id, ward.add_bed(piece, room, sorted(features)).id)
        if features and patient.isolation != "strict" and (not number or piece.chance(0.3)):
            nearly = ward.add_bed(piece, room, sorted(features[:-1]))
            wrong = call(tools.reserve_bed, patient.id, nearly.id)
        if number % 8 == 0:
            other = piece.pick([cohort for cohort in _COHORTS if cohort != patient.isolation])
            ward.add_bed(piece, _bay(ward, piece, patient.sex, other), sorted(features))
        also = [call(tools.reserve_bed, patient.id, ""), right]
        steps.add(right, also=also, wrong=wrong, piece=patient.id)
    census = ward.census()

    def check(now: Ward) -> Iterator[str]:
        yield from differences("standing of", census, now.census())
        for patient_id, features in required.items():
            yield from _misplaced(now, now.patients[patient_id], features)

    return Task(
        "Reserve a bed for every patient who is waiting on the bed board. All who share a room "
        "must be of the same sex and have the same isolation, or all have none. A patient in "
        "strict isolation needs a side room, which has one bed; others may have one if it can be "
        "spared. The bed must have everything under the patient's needs, and any position that "
        "their note asks for. Nobody who is in a bed already moves.",
        ward,
        steps,
        check,
        slots=Slot.ends("admission", [ward.patients[key] for key in ward.waiting], "note"),
        structure="allocate",
    )


@dataclass(frozen=True)
class _Trip:
    """One move as it should be made, and as it would be by somebody who skipped the note."""

    patient: Patient
    bed: Bed
    right: Call
    careless: Call
    record: str


def _trip(ward: Ward, draw: Draw, source: Bed, *, with_wish: bool) -> _Trip:
    """Put a patient in a bed, with an order to move on to a new one."""
    patient, target, spare = ward.admit(draw, source), ward.add_bed(draw), ward.add_bed(draw)
    choices = [target.id, spare.id]
    if draw.chance(0.3):
        spare.status = "closed"
        choices.reverse()
    wish = draw.pick(("escort", "trolley") if with_wish else ("escort", "trolley", "", "", "", ""))
    seated = wish == "trolley" or draw.chance(0.6)
    patient.move = Move(choices[0], choices[1], "seated" if seated else "lying")
    patient.note = draw.pick({"escort": _ESCORT, "trolley": _LIE_FLAT, "": _ROUTINE}[wish])

    usual: Literal["wheelchair", "trolley"] = "wheelchair" if seated else "trolley"
    by: Literal["wheelchair", "trolley"] = "trolley" if wish == "trolley" else usual
    return _Trip(
        patient,
        target,
        right=call(tools.send_porter, patient.id, target.id, by, wish == "escort"),
        careless=call(tools.send_porter, patient.id, target.id, usual, not wish),
        record=f"to {target.id} by {by}" + (", escorted" if wish == "escort" else ""),
    )


def free_bed(draw: Draw, complexity: int) -> Task[Ward]:
    """Free a bed whose patient waits for another's, and send the porters from the far end back."""
    ward = open_ward(draw)
    needed = source = ward.add_bed(draw)
    steps, left = Steps(), complexity
    trips: list[_Trip] = []
    # A move takes a look and a porter, and a cleaning if the patient is in isolation.
    while left >= 2:
        piece = draw.part(f"move {len(trips)}")
        trip = _trip(ward, piece, source, with_wish=not trips)
        steps.add(call(tools.get_bed, source.id))
        left -= 2
        if trips and left and piece.chance(0.25):
            trip.patient.isolation = piece.pick(("strain Lorn", "strain Vesk", "strict"))
            left -= 1
        trips.append(trip)
        source = trip.bed
    dirty = bool(left)
    source.status = "dirty" if dirty else "free"
    for trip in reversed(trips):
        cleaning = call(tools.clean_bed, trip.bed.id)
        if dirty:
            steps.add(cleaning)
        steps.add(trip.right, also=[cleaning, trip.right], wrong=trip.careless)
        dirty = trip.patient.isolation != "none"
    wanted, census = {trip.patient.id: trip.record for trip in trips}, ward.census()

    def check(now: Ward) -> Iterator[str]:
        moves = {one.id: one.move.done or None for one in now.patients.values() if one.move}
        yield from differences("move of", wanted, moves)
        yield from differences("standing of", census, now.census())

    return Task(
        f"We need {needed.id} for an emergency, so have its patient moved. A patient goes to the "
        "first choice on their order, and to the second only if the first is closed. If that bed "
        "is occupied, its patient must move before them, by the same rules. Have a dirty bed "
        "cleaned before anybody goes into it. Send a wheelchair for those who travel seated and a "
        "trolley for those who travel lying, with no escort, unless their note asks otherwise.",
        ward,
        steps,
        check,
        slots=Slot.ends("patient", [trip.patient for trip in trips], "note"),
        structure="chain",
        one_shot=True,
    )
