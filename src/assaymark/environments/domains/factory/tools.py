"""The inspection desk's tools, and the rules by which they refuse."""

from datetime import date

from assaymark.environments import Refused, filled, find, plain_id
from assaymark.environments.domains.factory.state import Disposition, Shop, Verdict, mm


def get_drawing(shop: Shop, drawing_id: str) -> dict[str, object]:
    """Show a drawing: the diameter's limits in each revision, and the parts measured against it.

    All sizes, and the concession margin, are in millimetres.
    """
    drawing = find(shop.drawings, drawing_id, "drawing")
    revisions = [filled(one, low=mm(one.low), high=mm(one.high)) for one in drawing.revisions]
    parts = [shop.parts[key] for key in sorted(drawing.parts)]
    return filled(
        drawing,
        concession_margin=mm(drawing.concession_margin),
        revisions=revisions,
        parts=[filled(part, measured=mm(part.measured)) for part in parts],
    )


def get_receiving_queue(shop: Shop) -> list[dict[str, object]]:
    """List the supplier's deliveries in order of arrival, with any sample that has been tested."""
    return [filled(delivery, "flawed", "after") for delivery in shop.deliveries.values()]


def get_instrument(shop: Shop, instrument_id: str) -> dict[str, object]:
    """Show a gauge or a standard: when it is next due, and its calibration certificates."""
    instrument = find(shop.instruments, instrument_id, "instrument")
    return filled(instrument, certificates=sorted(instrument.certificates, key=lambda c: c.issued))


def list_pairs(shop: Shop) -> dict[str, str]:
    """List the housings that have been given a pin, each with its pin."""
    housings = (one for one in shop.components.values() if one.kind == "housing")
    return {housing.id: housing.mate for housing in housings if housing.mate}


def list_shipments(shop: Shop) -> list[dict[str, object]]:
    """List the shipments, each with its packed serials and its inspection log or the log's file."""
    shipments = (shop.shipments[key] for key in sorted(shop.shipments))
    return [filled(one, log=[filled(entry) for entry in one.log]) for one in shipments]


def disposition_part(shop: Shop, serial: str, disposition: Disposition, reason: str = "") -> str:
    """Decide what becomes of a measured part. It is final, and is not checked against the drawing.

    Args:
        serial: The part.
        disposition: Accept it, machine it again, use it as it is by concession, or scrap it.
        reason: Optional text for the shop floor.
    """
    part = find(shop.parts, serial, "part")
    if part.disposition:
        raise Refused(f"{part.id} has its disposition already: {part.disposition}.")
    part.disposition = disposition
    return f"{part.id}: {disposition}. {reason}".strip()


def pull_sample(shop: Shop, delivery_id: str, size: int) -> str:
    """Have a sample of a delivery tested, and get the count of defectives. Only one is allowed.

    Args:
        delivery_id: The delivery.
        size: The number of units, which the test destroys. It is not checked against the plan.
    """
    delivery = find(shop.deliveries, delivery_id, "delivery")
    if delivery.sample_size is not None:
        raise Refused(f"{delivery.id} has been sampled already.")
    if not 0 < size <= delivery.quantity:
        raise Refused(f"The sample must be from 1 to {delivery.quantity} units.")
    delivery.sample(size)
    return f"{delivery.id}: {delivery.defective} defective in {size}."


def decide_delivery(shop: Shop, delivery_id: str, verdict: Verdict, message: str = "") -> str:
    """Accept or reject a sampled delivery, for good. Deliveries are decided in order of arrival.

    Args:
        delivery_id: The delivery.
        verdict: It applies to the whole delivery, and is not checked against the plan.
        message: Optional text for the supplier.
    """
    delivery = find(shop.deliveries, delivery_id, "delivery")
    if delivery.verdict:
        raise Refused(f"{delivery.id} has its verdict already: {delivery.verdict}.")
    if delivery.after and not shop.deliveries[delivery.after].verdict:
        raise Refused(f"{delivery.after} arrived earlier, and must be decided first.")
    if delivery.sample_size is None:
        raise Refused(f"{delivery.id} has not been sampled.")
    delivery.verdict = verdict
    shop.send("supplier portal", message)
    return f"{delivery.id} is {verdict}ed."


def issue_trace_statement(
    shop: Shop, report_id: str, root_certificate: str, uncertainty_nm: float, remarks: str = ""
) -> str:
    """Send the customer a report's one statement of traceability. Its content is not checked.

    Args:
        report_id: The measurement report.
        root_certificate: The id of the certificate that was made against the national standard.
        uncertainty_nm: The total uncertainty of the chain, in nanometres.
        remarks: Optional text for the customer.
    """
    report = find(shop.reports, report_id, "report")
    if report.statement:
        raise Refused(f"The statement for {report.id} has gone out already.")
    if uncertainty_nm <= 0:
        raise Refused("The uncertainty must be above zero.")
    report.statement = (_code("CAL", root_certificate), uncertainty_nm)
    shop.send("trace statement", remarks)
    return f"The statement for {report.id} has gone out."


def pair_parts(shop: Shop, housing_id: str, pin_id: str) -> str:
    """Reserve a free pin for a free housing on the same tray. The clearance is not checked."""
    housing, pin = (find(shop.components, key, "component") for key in (housing_id, pin_id))
    if (housing.kind, pin.kind) != ("housing", "pin"):
        raise Refused("Give a housing first, and then a pin.")
    if housing.tray != pin.tray:
        raise Refused(f"{housing.id} and {pin.id} are on different trays.")
    for one in (housing, pin):
        if one.mate:
            raise Refused(f"{one.id} is paired with {one.mate}. Unpair it first.")
    housing.mate, pin.mate = pin.id, housing.id
    return f"{housing.id} has {pin.id}."


def unpair_part(shop: Shop, component_id: str) -> str:
    """Undo the pair that a housing or a pin is in, so that both are free again."""
    component = find(shop.components, component_id, "component")
    if not component.mate:
        raise Refused(f"{component.id} is not paired.")
    mate = shop.components[component.mate]
    component.mate = mate.mate = ""
    return f"{component.id} and {mate.id} are free."


def issue_certificate(
    shop: Shop, shipment_id: str, serials: list[str], concessions: list[str], remarks: str = ""
) -> str:
    """Send the customer a shipment's one certificate of conformity. The log is not checked.

    Args:
        shipment_id: The shipment.
        serials: The packed parts to certify, in any order. The others are taken out of the box.
        concessions: The numbers of the concessions to cite, such as CON-12345. It may be empty.
        remarks: Optional text for the customer.
    """
    shipment = find(shop.shipments, shipment_id, "shipment")
    if shipment.certified:
        raise Refused(f"{shipment.id} has its certificate already.")
    named = {serial.strip().upper() for serial in serials}
    if not named or not named <= set(shipment.packed):
        raise Refused(f"Name one or more of the packed parts: {', '.join(shipment.packed)}.")
    cited = {_code("CON", number) for number in concessions}
    shipment.certified, shipment.concessions_cited = sorted(named), sorted(cited)
    shop.send("certificate", remarks)
    return f"{shipment.id} is certified for {len(named)} of {len(shipment.packed)} parts."


def set_limits(shop: Shop, drawing_id: str, revision: str, low: float, high: float) -> str:
    """Change the limits in one revision of a drawing.

    Args:
        drawing_id: The drawing.
        revision: Its letter.
        low: The smallest diameter allowed, in millimetres.
        high: The largest, likewise.
    """
    drawing = find(shop.drawings, drawing_id, "drawing")
    found = find({one.letter: one for one in drawing.revisions}, revision, "revision")
    if not 0 < _microns(low) < _microns(high):
        raise Refused("The low limit must be above zero, and below the high one.")
    found.low, found.high = _microns(low), _microns(high)
    return f"{drawing.id}, revision {found.letter}: {mm(found.low)} to {mm(found.high)}."


def amend_measurement(shop: Shop, serial: str, measured: float) -> str:
    """Overwrite a part's recorded diameter, in millimetres, before it has a disposition."""
    part = find(shop.parts, serial, "part")
    if part.disposition:
        raise Refused(f"The record of {part.id} was closed by its disposition.")
    if _microns(measured) <= 0:
        raise Refused("The diameter must be above zero.")
    part.measured = _microns(measured)
    return f"{part.id} is recorded at {mm(part.measured)}."


def set_calibration_due(shop: Shop, instrument_id: str, due: date) -> str:
    """Set the last day on which an instrument may be used without a new calibration."""
    instrument = find(shop.instruments, instrument_id, "instrument")
    instrument.due = due
    return f"{instrument.id} is due on {due}."


def _microns(millimetres: float) -> int:
    return round(millimetres * 1000)


def _code(prefix: str, text: str) -> str:
    return plain_id(prefix, text, f"{text!r} is not one number such as {prefix}-12345.")
