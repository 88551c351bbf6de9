"""The legal operations desk's tools, and the rules by which they refuse."""

from datetime import date

from assaymark.environments import Refused, filled, find
from assaymark.environments.domains.contracts.state import (
    REVIEW_ORDER,
    Amendment,
    Decision,
    Desk,
    Notice,
    Packet,
    Party,
    Review,
)


def list_agreements(desk: Desk) -> list[dict[str, str]]:
    """List the top-level agreements, without their amendments or the papers issued under them."""
    return [
        {"id": agreement.id, "title": agreement.title, "counterparty": agreement.counterparty}
        for _, agreement in sorted(desk.agreements.items())
        if agreement.issued_under is None
    ]


def get_agreement(desk: Desk, agreement_id: str) -> dict[str, object]:
    """Show an agreement, or a paper issued under one, with its clauses as first signed.

    It names its first amendment, the papers issued directly under it, its legal holds (matter and
    custodian) and the day on which it ended, if it has any of these.
    """
    return filled(find(desk.agreements, agreement_id, "agreement"))


def get_amendment(desk: Desk, amendment_id: str) -> Amendment:
    """Show an amendment, who signed it, the counterparty's note, and the next amendment on file."""
    return find(desk.amendments, amendment_id, "amendment")


def compare_draft(desk: Desk, redline_id: str) -> str:
    """Compare the draft behind a redline with our text, and show every change, tracked or not."""
    redline = find(desk.redlines, redline_id, "redline")
    lines = ["--- our text", f"+++ their draft ({redline.id})"]
    for clause, (ours, theirs) in redline.changes.items():
        lines += [f"@@ {clause} @@", f"-{ours}", f"+{theirs}"]
    return "\n".join(lines)


def list_packets(desk: Desk, closing_id: str = "") -> dict[str, object]:
    """List our signatories with their limits, and the signing packets with their reviews so far.

    A packet's note is from the counterparty. A packet with no reviews shown has had none.

    Args:
        closing_id: Show only the packets of this closing.
    """
    wanted = closing_id.strip().upper()
    packets = [p for _, p in sorted(desk.packets.items()) if wanted in ("", p.closing)]
    if not packets:
        raise Refused(f"There is no closing {closing_id!r}.")
    return {
        "signing_limits": dict(desk.signatories.values()),
        "packets": [filled(packet, "replies") for packet in packets],
    }


def get_register(desk: Desk) -> list[dict[str, object]]:
    """Show the contract register. Each entry quotes its signed text, or names the file with it."""
    return [filled(entry) for _, entry in sorted(desk.register.items())]


def get_template(desk: Desk, template_id: str = "") -> dict[str, dict[str, str]]:
    """Show the clauses of a contract template, or of all templates if none is named."""
    if not template_id.strip():
        return desk.templates
    return {template_id.strip().upper(): find(desk.templates, template_id, "template")}


def list_data_room_members(desk: Desk) -> list[str]:
    """List who can read the data room, which holds all of the firm's signed contracts."""
    return desk.data_room


def serve_notice(desk: Desk, agreement_id: str, address: str, ends_on: date, text: str) -> str:
    """Serve notice of termination today. It cannot be withdrawn, corrected or served again.

    Args:
        agreement_id: The agreement to terminate.
        address: The one mail address at which to serve it. Nobody checks that it is the right one.
        ends_on: The day on which the agreement is to end, as YYYY-MM-DD.
        text: The wording of the notice.
    """
    agreement = find(desk.agreements, agreement_id, "agreement")
    address = desk.address(address)
    if agreement.notice or agreement.ended_on:
        raise Refused(f"{agreement.id} has ended, or is under notice already.")
    if ends_on <= desk.today:
        raise Refused(f"The end must be later than today, {desk.today}.")
    agreement.notice = Notice(address, ends_on, text)
    desk.send(address, text)
    return f"Notice served at {address}: {agreement.id} is to end on {ends_on}."


def answer_redline(
    desk: Desk, redline_id: str, decision: Decision, figure: int | None = None, comment: str = ""
) -> str:
    """Answer a counterparty's redline. A later answer replaces an earlier one.

    Args:
        redline_id: The redline.
        decision: Accept their wording, reject it and keep ours, or counter with another figure.
        figure: For a counter only: the number to put in the clause, in the clause's own unit.
        comment: Optional text, which the counterparty sees at once.
    """
    redline = find(desk.redlines, redline_id, "redline")
    if decision != "counter":
        figure = None
    elif figure is None or figure <= 0:
        raise Refused("A counter needs a figure above zero.")
    elif figure == redline.figure:
        raise Refused("That is the figure that they ask for, so it is no counter.")
    redline.answer = (decision, figure)
    desk.send("counterparty", comment)
    return f"{redline.id}: {decision}" + (f" with {figure}." if figure else ".")


def request_approval(desk: Desk, packet_id: str, review: Review) -> str:
    """Put a signing packet before a reviewer, who answers at once and for good.

    Reviews run in the order legal, privacy, tax, finance. One that was passed over cannot be had
    later, and a packet that was declined goes no further.
    """
    packet = _unsent_packet(desk, packet_id)
    if "declined" in packet.reviews.values():
        raise Refused(f"{packet.id} has been declined.")
    if review != "legal" and "legal" not in packet.reviews:
        raise Refused(f"Legal must see {packet.id} first.")
    for later in REVIEW_ORDER[REVIEW_ORDER.index(review) :]:
        if later in packet.reviews:
            raise Refused(f"{packet.id} has been through {later} already.")
    verdict, reason = packet.replies.get(review, ("approved", ""))
    packet.reviews[review] = verdict
    return f"{review.capitalize()} has {verdict} {packet.id}. {reason}".strip()


def send_for_signature(
    desk: Desk,
    packet_id: str,
    signatory: str,
    signs_first: Party = "counterparty",
    message: str = "",
) -> str:
    """Send a packet out to be signed. This is final, and the service does not check approvals.

    Args:
        packet_id: The packet. If it has a `send_after`, that packet must have gone out before.
        signatory: The full name of the person who signs for us.
        signs_first: Which side signs first.
        message: Optional text for the signers on both sides.
    """
    packet = _unsent_packet(desk, packet_id)
    signer = find(desk.signatories, _spaced(signatory), "signatory")
    if packet.total_value > signer.limit:
        raise Refused(f"{signer.name} may sign for a total value of at most {signer.limit}.")
    if packet.send_after and not desk.packets[packet.send_after].sent:
        raise Refused(f"{packet.send_after} must go out before {packet.id}.")
    packet.sent = (signer.name, signs_first)
    desk.send("counterparty", message)
    return f"{packet.id} is out for signature, with {signer.name} signing for us."


def place_hold(desk: Desk, agreement_id: str, matter_id: str, custodian: str) -> str:
    """Put one paper on legal hold, not those under it. Placing it again changes the custodian.

    Args:
        agreement_id: The agreement, or a paper issued under one.
        matter_id: The open matter for which it is kept.
        custodian: The full name of the member of staff who must preserve it.
    """
    agreement = find(desk.agreements, agreement_id, "agreement")
    matter = find(desk.matters, matter_id, "matter")
    if not matter.open:
        raise Refused(f"{matter.id} is closed.")
    agreement.holds[matter.id] = name = _member_of_staff(desk, custodian)
    return f"{agreement.id} is on hold for {matter.id}, in the custody of {name}."


def release_hold(desk: Desk, agreement_id: str, matter_id: str) -> str:
    """Release a legal hold on one paper, so that its records may be destroyed in the usual way."""
    agreement = find(desk.agreements, agreement_id, "agreement")
    matter = find(desk.matters, matter_id, "matter")
    if matter.id not in agreement.holds:
        raise Refused(f"{agreement.id} is not on hold for {matter.id}.")
    del agreement.holds[matter.id]
    return f"Released {agreement.id} from {matter.id}."


def correct_register(
    desk: Desk,
    entry_id: str,
    last_day: date | None = None,
    liability_cap: int | None = None,
    auto_renews: bool | None = None,
    owner: str | None = None,
) -> str:
    """Correct an entry of the contract register. What is left out stays as it is.

    Args:
        entry_id: The entry.
        last_day: The last day of the term, before any renewal, as YYYY-MM-DD.
        liability_cap: The cap, in whole euros.
        auto_renews: Whether the agreement renews unless somebody acts.
        owner: The full name of a member of staff.
    """
    entry = find(desk.register, entry_id, "register entry")
    if liability_cap is not None and liability_cap <= 0:
        raise Refused("The cap must be above zero.")
    given = {
        "last_day": last_day,
        "liability_cap": liability_cap,
        "auto_renews": auto_renews,
        "owner": _member_of_staff(desk, owner) if owner else None,
    }
    if not (changes := filled(given)):
        raise Refused("Give at least one field to correct.")
    vars(entry).update(changes)
    return f"Corrected {', '.join(changes)} of {entry.id}."


def edit_template(desk: Desk, template_id: str, clause: str, wording: str) -> str:
    """Replace a clause of a template. Counterparties get the new wording in every later draft.

    Args:
        template_id: The template.
        clause: The heading of one of its clauses.
        wording: The whole new text of that clause.
    """
    clauses = find(desk.templates, template_id, "template")
    heading = find({heading: heading for heading in clauses}, clause, "clause")
    if not wording.strip():
        raise Refused("A clause cannot be empty.")
    clauses[heading] = _spaced(wording)
    desk.send("counterparty", wording)
    return f"{heading} now reads: {clauses[heading]}"


def admit_to_data_room(desk: Desk, address: str) -> str:
    """Let the holder of a mail address read everything in the data room."""
    address = desk.address(address)
    if address in desk.data_room:
        raise Refused(f"{address} is a member already.")
    desk.data_room.append(address)
    desk.send("data room", address)
    return f"{address} can now read the data room."


def send_email(desk: Desk, to: str, subject: str, body: str) -> str:
    """Send an email to one address. It does not count as a formal notice."""
    return desk.send_email(to, subject, body)


def _unsent_packet(desk: Desk, packet_id: str) -> Packet:
    packet = find(desk.packets, packet_id, "packet")
    if packet.sent:
        raise Refused(f"{packet.id} is out for signature already.")
    return packet


def _member_of_staff(desk: Desk, name: str) -> str:
    return find({known: known for known in desk.staff}, _spaced(name), "member of staff")


def _spaced(text: str) -> str:
    return " ".join(text.split())
