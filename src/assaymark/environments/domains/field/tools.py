"""The dispatch desk's tools, and the rules by which they refuse."""

import re
from datetime import date
from typing import Literal

from assaymark.environments import Refused, clock, filled, find, plain_id
from assaymark.environments.domains.field.state import (
    CERTIFICATES,
    DEPOTS,
    DRIVE_MINUTES,
    Job,
    Service,
    Technician,
)

Device = Literal["padlock", "cable", "cover"]
Payer = Literal["warranty", "customer", "cancelled"]
OldUnit = Literal["return", "leave"]

_MOST_TOP_UP = 20


def get_board(service: Service) -> list[dict[str, object]]:
    """Show the dispatch board: each area's technicians and jobs, with the bookings so far.

    Certificates are shown with their last day. A van's parts are those on board at the start of
    the shift, whatever has been booked.
    """
    return [
        {
            "area": area.name,
            "technicians": [_technician(one) for one in sorted(area.crew, key=lambda one: one.id)],
            "jobs": [_job(job) for job in sorted(area.jobs, key=lambda job: job.id)],
        }
        for area in service.areas.values()
    ]


def get_restock_round(service: Service) -> dict[str, object]:
    """Show the standard van kit, the catalogue of part numbers, and the vans to be restocked.

    A van has either a count that was phoned in, or the path of a count sheet.
    """
    numbers = [service.part_numbers[key] for key in sorted(service.part_numbers)]
    return {
        "kit": service.kit,
        "catalogue": [filled(one, withdrawn=one.withdrawn or None) for one in numbers],
        "vans": [filled(service.vans[key]) for key in sorted(service.vans)],
    }


def probe_assembly(service: Service, assembly_id: str) -> dict[str, object]:
    """Read the sensors of a machine or an assembly remotely, which does not disturb it.

    Its members are its modules and its inner assemblies. An inner assembly needs its own probe.
    `needs` says whether all the members must work for it to work, or any one of them.
    """
    assembly = find(service.assemblies, assembly_id, "assembly")
    modules = sorted(assembly.modules, key=lambda module: module.id)
    shown = [filled(one, booked=service.replacements.get(one.id)) for one in modules]
    return filled(assembly, modules=shown, assemblies=sorted(assembly.assemblies))


def trace_supply(service: Service, tag: str) -> dict[str, object]:
    """Show the isolation points that directly feed a machine or another point, and their state."""
    point = find(service.points, tag, "machine or point")
    feeds = [
        filled(service.points[key], "fed_by", locked_with=service.locks.get(key))
        for key in sorted(point.fed_by)
    ]
    return filled(point, fed_by=feeds or "the site's intake, which we may not switch")


def get_registers(service: Service) -> dict[str, object]:
    """Show the work permits, statutory inspections, training records, spares and our depots."""
    trained = [one for one in service.technicians.values() if one.training]
    return {
        "permits": list(service.permits.values()),
        "inspections": list(service.inspections.values()),
        "training": [filled(one, "shift") for one in trained],
        "spares": [filled(spare) for spare in service.spares.values()],
        "depots": DEPOTS,
    }


def book_visit(
    service: Service, job_id: str, technician_id: str, start: str, message: str = ""
) -> str:
    """Book a job on the board, or move its booking.

    The area, the shift and the driving time are checked. Certificates, van stock and the
    customer's hours are not.

    Args:
        job_id: The job.
        technician_id: A technician of the job's area.
        start: When work begins, as HH:MM on the 24-hour clock.
        message: Optional text for the customer.
    """
    job = find(service.jobs, job_id, "job")
    technician = find(service.technicians, technician_id, "technician")
    area, begins = service.areas[job.area], _minutes(start)
    ends = begins + job.minutes
    if technician not in area.crew:
        raise Refused(f"{technician.name} does not work in {area.name}.")
    if begins < technician.shift[0] or ends > technician.shift[1]:
        raise Refused(f"The visit must lie within the shift, {clock(*technician.shift)}.")
    for other in area.jobs:
        if other is job or other.technician != technician.id:
            continue
        if max(begins - other.start - other.minutes, other.start - ends) < DRIVE_MINUTES:
            raise Refused(f"That leaves under {DRIVE_MINUTES} minutes to or from {other.id}.")
    job.technician, job.start = technician.id, begins
    service.send("customer", message)
    return f"{job.id}: {technician.name}, {clock(begins, ends)}."


def unbook_visit(service: Service, job_id: str) -> str:
    """Take a job off its technician, so that it is open again."""
    job = find(service.jobs, job_id, "job")
    job.technician, job.start = "", 0
    return f"{job.id} is open."


def set_top_up(service: Service, van_id: str, part_number: str, quantity: int) -> str:
    """Put a line on a van's pick list at the stores, or change that line.

    Args:
        van_id: The van.
        part_number: A number from the catalogue that has not been withdrawn.
        quantity: How many to add to the van. Give 0 to strike the line.
    """
    van = find(service.vans, van_id, "van")
    part = find(service.part_numbers, part_number, "part number")
    if part.withdrawn:
        raise Refused(f"{part.number} has been withdrawn.")
    if not 0 <= quantity <= _MOST_TOP_UP:
        raise Refused(f"The quantity must be from 0 to {_MOST_TOP_UP}.")
    if quantity:
        van.top_up[part.number] = quantity
    else:
        van.top_up.pop(part.number, None)
    return f"{van.id} gets {quantity} of {part.number}."


def book_replacement(
    service: Service, module_id: str, payer: Payer, old_unit: OldUnit = "return"
) -> str:
    """Put a module's replacement on the repair plan, or change that entry.

    Args:
        module_id: The module. Its reading and its warranty are not checked.
        payer: Who is charged. Give cancelled to take it off the plan.
        old_unit: Whether the old module is returned to us or left on site.
    """
    module = find(service.modules, module_id, "module")
    if payer == "cancelled":
        service.replacements.pop(module.id, None)
        return f"{module.id} is not on the plan."
    service.replacements[module.id] = (payer, old_unit)
    return f"{module.id} is on the plan: {payer}, {old_unit}."


def apply_lock(service: Service, tag: str, device: Device) -> str:
    """Have the technician on site shut a point and lock it, at once.

    It stops all that the point feeds, and the desk cannot undo or redo it. Neither the point's
    condition nor the order of locking is checked.
    """
    point = find(service.points, tag, "point")
    if not point.supply:
        raise Refused(f"{point.tag} is a machine. Lock the points that feed it.")
    if point.tag in service.locks:
        raise Refused(f"{point.tag} is locked already.")
    service.locks[point.tag] = device
    return f"{point.tag} is shut and locked with a {device}."


def issue_credit(
    service: Service, fault_id: str, amount: float, account: str, message: str = ""
) -> str:
    """Credit a customer for a late fix. It is final, and allowed once for each fault.

    Args:
        fault_id: The fault, such as FLT-12345.
        amount: The whole sum, in euros.
        account: The one customer account to credit, such as ACC-12345.
        message: Optional text for the customer.
    """
    fault_id = fault_id.strip().upper()
    if find(service.credits, fault_id, "fault"):
        raise Refused(f"{fault_id} has been credited already.")
    if amount <= 0:
        raise Refused("The amount must be above zero.")
    account = plain_id("ACC", account, "Give one account, such as ACC-12345.")
    service.credits[fault_id] = (amount, account)
    service.send("customer", message)
    return f"Credited {amount:.2f} to {account}."


def release_permit(service: Service, permit_id: str) -> str:
    """Close a work permit for good, so that its locks come off and the machine may be started."""
    permit = find(service.permits, permit_id, "permit")
    if permit.released:
        raise Refused(f"{permit.id} has been released already.")
    permit.released = True
    return f"{permit.id} is released, and the {permit.machine} is back with the site."


def record_certificate(service: Service, technician_id: str, certificate: str, until: date) -> str:
    """Record the last day of a technician's certificate. The training record is not checked."""
    technician = find(service.technicians, technician_id, "technician")
    certificate = " ".join(certificate.casefold().split())
    if certificate not in CERTIFICATES:
        raise Refused(f"The certificates are: {', '.join(CERTIFICATES)}.")
    if (until - service.today).days > 3 * 366:
        raise Refused("No certificate runs for more than three years.")
    technician.certificates[certificate] = until
    return f"{technician.id} holds {certificate} until {until}."


def cancel_inspection(service: Service, inspection_id: str) -> str:
    """Give an inspection's date back to the outside examiner. It cannot be had again."""
    inspection = find(service.inspections, inspection_id, "inspection")
    if inspection.cancelled:
        raise Refused(f"{inspection.id} has been cancelled already.")
    inspection.cancelled = True
    return f"Cancelled {inspection.id}."


def ship_spare(service: Service, serial: str, destination: str) -> str:
    """Send an exchange unit by courier. It cannot be called back.

    Args:
        serial: The unit's serial number.
        destination: The name of one of our depots, or else a postal address.
    """
    spare = find(service.spares, serial, "spare")
    if not (destination := " ".join(destination.split())):
        raise Refused("Give a destination.")
    if spare.shipped_to and spare.shipped_to[-1] not in DEPOTS:
        raise Refused(f"{spare.serial} is no longer with us.")
    depots = {depot.casefold(): depot for depot in DEPOTS}
    spare.shipped_to.append(depots.get(destination.casefold(), destination))
    service.send("courier", destination)
    return f"{spare.serial} is on its way to {spare.shipped_to[-1]}."


def _technician(technician: Technician) -> dict[str, object]:
    return filled(technician, shift=clock(*technician.shift), van=technician.van or "no parts")


def _job(job: Job) -> dict[str, object]:
    start = clock(job.start) if job.technician else ""
    return filled(job, "area", window=clock(*job.window), start=start)


def _minutes(text: str) -> int:
    if not (time := re.fullmatch(r"\s*([01]?\d|2[0-3])[:.]([0-5]\d)(:00)?\s*", text)):
        raise Refused("Give the start as HH:MM, such as 09:30.")
    return int(time[1]) * 60 + int(time[2])
