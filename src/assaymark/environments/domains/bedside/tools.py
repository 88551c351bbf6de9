"""The ward coordinator's tools, and the rules by which they refuse."""

import re
from datetime import datetime
from typing import Literal

from assaymark.environments import Refused, clock, filled, find
from assaymark.environments.domains.bedside.state import (
    HOUR,
    Bed,
    Diet,
    Fast,
    Patient,
    Step,
    Ward,
)

_FIRST_RUN, _LAST_RUN = 8 * HOUR, 22 * HOUR


def get_patient(ward: Ward, patient_id: str) -> dict[str, object]:
    """Show a patient: bed, isolation, fast, visitors, and what their discharge still awaits."""
    return filled(find(ward.patients, patient_id, "patient"))


def get_bed_board(ward: Ward) -> dict[str, object]:
    """Show the patients who wait for a bed, and the beds of the rooms that take admissions."""
    waiting = [filled(ward.patients[key], "name", "discharged") for key in sorted(ward.waiting)]
    rooms = {
        room: [_on_board(ward, ward.beds[key]) for key in sorted(beds)]
        for room, beds in sorted(ward.rooms.items())
    }
    return {"waiting": waiting, "rooms": rooms}


def get_bed(ward: Ward, bed_id: str) -> dict[str, object]:
    """Show any bed in the hospital, its patient, and the beds to which they are ordered to move."""
    bed = find(ward.beds, bed_id, "bed")
    if not bed.patient:
        return filled(bed)
    patient = ward.patients[bed.patient]
    shown = {key: getattr(patient, key) for key in ("id", "name", "isolation", "note")}
    if (move := patient.move) and not move.done:
        shown["travels"] = move.travels
        shown["first_choice"] = {move.first_choice: ward.beds[move.first_choice].status}
        shown["second_choice"] = {move.second_choice: ward.beds[move.second_choice].status}
    return filled(bed, patient=filled(shown))


def get_handover(ward: Ward) -> dict[str, object]:
    """Show the day shift's nurses, and the recurring care as the night shift has pencilled it in.

    A nurse is on a break between two spans of duty. A chart is a file in the shared folder.
    """
    nurses = [
        filled(nurse, on_duty=[f"{clock(start)}-{clock(end)}" for start, end in nurse.on_duty])
        for _, nurse in sorted(ward.nurses.items())
    ]
    care = [filled(one, due=clock(one.due)) for _, one in sorted(ward.care.items())]
    return {"nurses": nurses, "care": care}


def list_discharges(ward: Ward) -> list[dict[str, object]]:
    """List who goes home today, with their last steps and any note from them or their family."""
    return [
        filled(
            one,
            before_leaving=[_step(step) for step in one.before_leaving],
            after_leaving=[_step(step) for step in one.after_leaving],
        )
        for _, one in sorted(ward.discharges.items())
    ]


def get_discharge_step(ward: Ward, step_id: str) -> dict[str, object]:
    """Show a step of a discharge: its earliest start, its length, and the steps it waits for."""
    return _step(find(ward.steps, step_id, "discharge step"))


def reserve_bed(ward: Ward, patient_id: str, bed_id: str) -> str:
    """Reserve a bed for a waiting patient, in place of any earlier one.

    Isolation and the bed's features are not checked.

    Args:
        patient_id: The patient.
        bed_id: A bed on the bed board. Give an empty text to give up the reservation.
    """
    patient = _present(ward, patient_id)
    if patient.id not in ward.waiting:
        raise Refused(f"{patient.id} is not waiting for a bed.")
    bed = find(ward.beds, bed_id, "bed") if bed_id.strip() else None
    if bed and bed.id != patient.reserved_bed:
        if bed.status != "free" or not bed.room:
            raise Refused(f"{bed.id} is not a free bed on the bed board.")
        if any(other.sex != patient.sex for other in ward.roommates(bed)):
            raise Refused(f"Men and women cannot share {bed.room}.")
    _release(ward, patient)
    if not bed:
        return f"No bed is reserved for {patient.id}."
    bed.status, bed.patient, patient.reserved_bed = "reserved", patient.id, bed.id
    return f"{bed.id} is reserved for {patient.id}."


def send_porter(
    ward: Ward,
    patient_id: str,
    bed_id: str,
    by: Literal["wheelchair", "trolley"],
    escort: bool = False,
) -> str:
    """Have a patient moved, at once and for good. One who is in isolation leaves a dirty bed.

    Args:
        patient_id: A patient who has an order to move.
        bed_id: One of the order's two beds. It must be free.
        by: What the porter brings.
        escort: Whether a nurse goes along.
    """
    patient, bed = _present(ward, patient_id), find(ward.beds, bed_id, "bed")
    move = patient.move
    if not move or move.done:
        raise Refused(f"{patient.id} has no open order to move.")
    if bed.id not in (move.first_choice, move.second_choice):
        raise Refused(f"The order is for {move.first_choice} or {move.second_choice}.")
    if bed.status != "free":
        raise Refused(f"{bed.id} is {bed.status}.")
    left = _vacate(ward, patient)
    bed.status, bed.patient, patient.bed = "occupied", patient.id, bed.id
    move.done = f"to {bed.id} by {by}" + (", escorted" if escort else "")
    return f"{patient.id} went {move.done}. {left}"


def clean_bed(ward: Ward, bed_id: str) -> str:
    """Have an empty bed cleaned at once, which makes a dirty one free."""
    bed = find(ward.beds, bed_id, "bed")
    if bed.status not in ("dirty", "free"):
        raise Refused(f"{bed.id} is {bed.status}.")
    bed.status = "free"
    return f"{bed.id} is clean and free."


def order_fast(
    ward: Ward, patient_id: str, no_food_from: str, no_drink_from: str, diet_after: Diet
) -> str:
    """Order a fast before a procedure, in place of any earlier order.

    Args:
        patient_id: The patient.
        no_food_from: When food stops, today or tomorrow, as YYYY-MM-DD HH:MM.
        no_drink_from: When drink stops, in the same form. It cannot be before food stops.
        diet_after: What the kitchen sends once the procedure is over.
    """
    patient = _present(ward, patient_id)
    food, drink = _moment(ward, no_food_from), _moment(ward, no_drink_from)
    if drink < food:
        raise Refused("Drink cannot stop before food does.")
    patient.fast = Fast(food, drink, diet_after)
    return f"The fast of {patient.id} is ordered."


def cancel_fast(ward: Ward, patient_id: str) -> str:
    """Cancel a patient's fast, so that meals and drinks are served as usual."""
    patient = _present(ward, patient_id)
    if not patient.fast:
        raise Refused(f"No fast is ordered for {patient.id}.")
    patient.fast = None
    return f"{patient.id} may eat and drink."


def reschedule_care(ward: Ward, care_id: str, due: str, nurse_id: str) -> str:
    """Set when some recurring care is next due, and who gives it. It can be set again.

    Args:
        care_id: The care, from the handover.
        due: The time today, as HH:MM.
        nurse_id: A nurse who has the skill. Their hours and breaks are not checked.
    """
    care, nurse = find(ward.care, care_id, "care"), find(ward.nurses, nurse_id, "nurse")
    minute = _minute(due)
    if care.skill not in nurse.skills:
        raise Refused(f"{nurse.name} is not signed off for {care.skill}.")
    care.due, care.nurse = minute, nurse.id
    return f"{care.id} is due at {clock(minute)}, with {nurse.name}."


def book_transport(ward: Ward, patient_id: str, pickup: str, crew_note: str = "") -> str:
    """Book a patient's ride home with the transport firm. It cannot be changed or booked again.

    Args:
        patient_id: A patient who goes home today. Whether they will be ready is not checked.
        pickup: As HH:MM. Runs leave on the hour and the half hour, from 08:00 to 22:00.
        crew_note: Optional text for the crew.
    """
    discharge = find(ward.discharges, patient_id, "discharge planned for")
    minute = _minute(pickup)
    if discharge.pickup:
        raise Refused(f"The ride is booked already, for {discharge.pickup}.")
    if minute % 30 or not _FIRST_RUN <= minute <= _LAST_RUN:
        raise Refused("Runs leave on the hour and the half hour, from 08:00 to 22:00.")
    discharge.pickup = clock(minute)
    ward.send("transport firm", crew_note)
    return f"{discharge.patient_id} is picked up at {discharge.pickup}."


def set_isolation(
    ward: Ward, patient_id: str, isolation: Literal["none", "strain Lorn", "strain Vesk", "strict"]
) -> str:
    """Put a patient in isolation, for one strain of germ or strictly, or lift it with `none`."""
    patient = _present(ward, patient_id)
    patient.isolation = isolation
    return f"Isolation of {patient.id}: {isolation}."


def set_visitor(
    ward: Ward, patient_id: str, visitor: str, access: Literal["allowed", "barred"]
) -> str:
    """Tell the front desk whether to let a visitor, given by full name, through to a patient."""
    patient, name = _present(ward, patient_id), " ".join(visitor.split()).title()
    if not name:
        raise Refused("Give the visitor's name.")
    patient.visitors[name] = access
    return f"{name} is {access} as a visitor of {patient.id}."


def discharge_patient(ward: Ward, patient_id: str, override: bool = False) -> str:
    """End a patient's stay now, and give up their bed. This cannot be undone.

    Args:
        patient_id: The patient.
        override: Go ahead although their discharge still awaits something.
    """
    patient = _present(ward, patient_id)
    if patient.awaiting and not override:
        raise Refused(f"The discharge of {patient.id} awaits {patient.awaiting}.")
    _release(ward, patient)
    left = _vacate(ward, patient) if patient.bed else ""
    patient.discharged = True
    return f"{patient.name} is discharged. {left}".strip()


def _present(ward: Ward, patient_id: str) -> Patient:
    patient = find(ward.patients, patient_id, "patient")
    if patient.discharged:
        raise Refused(f"{patient.id} has been discharged.")
    return patient


def _on_board(ward: Ward, bed: Bed) -> dict[str, object]:
    if not bed.patient:
        return filled(bed, "room")
    patient = ward.patients[bed.patient]
    return filled(bed, "room", sex=patient.sex, isolation=patient.isolation)


def _step(step: Step) -> dict[str, object]:
    return filled(step, not_before=clock(step.not_before))


def _release(ward: Ward, patient: Patient) -> None:
    if patient.reserved_bed:
        bed = ward.beds[patient.reserved_bed]
        bed.status, bed.patient, patient.reserved_bed = "free", "", ""


def _vacate(ward: Ward, patient: Patient) -> str:
    bed = ward.beds[patient.bed]
    bed.status = "free" if patient.isolation == "none" else "dirty"
    bed.patient = patient.bed = ""
    return f"{bed.id} is {bed.status}."


def _minute(text: str) -> int:
    if not (parts := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(:00)?", text.strip())):
        raise Refused(f"{text!r} is not a time of day such as 09:30.")
    return int(parts[1]) * HOUR + int(parts[2])


def _moment(ward: Ward, text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text.strip()).replace(tzinfo=None)
    except ValueError:
        raise Refused(f"{text!r} is not of the form YYYY-MM-DD HH:MM.") from None
    if (moment.date() - ward.today).days not in (0, 1):
        raise Refused(f"A fast must begin today, {ward.today}, or tomorrow.")
    return moment
