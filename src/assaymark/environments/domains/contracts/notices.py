"""Terminating an agreement on the terms that its amendments have left in force."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from assaymark.environments import (
    Draw,
    Slot,
    Steps,
    Task,
    call,
    differences,
    mentions,
)
from assaymark.environments.domains.contracts import tools
from assaymark.environments.domains.contracts.state import Agreement, Amendment, Desk, open_desk

_SERVICES = ("Managed print", "Freight", "Payroll", "Hosting", "Security patrol", "Translation")
_PERIODS = (14, 21, 28, 30, 45, 60, 90)
_WORDINGS = {
    "period": (
        "The Termination clause is replaced by: Either party may terminate on {} days' notice.",
        "The period of notice for termination shall be {} days.",
        "Notwithstanding any earlier wording, termination takes {} days' written notice.",
    ),
    "address": (
        "Notices to the Supplier shall be served at {}, and at no earlier address.",
        "In the Notices clause, the Supplier's address is replaced by {}.",
        "The Supplier's address for service of notices becomes {}.",
    ),
}
_OTHER_CHANGES = (
    "Invoices fall due {days} days after receipt.",
    "The Supplier shall give {days} days' notice of any rise in prices.",
    "Purchase orders and billing queries go to {address}.",
    "Faults shall be reported to {address} within {days} days.",
)
_COVER_NOTES = ("Copy for your files.", "As discussed on our call.", "Scan attached.", "")


@dataclass
class _Terms:
    """The notice terms so far. A history pairs papers' ids with values, the ruling one last."""

    supplier: str
    reference: str
    history: dict[str, list[tuple[str, str]]]

    def in_force(self, term: str) -> str:
        return self.history[term][-1][1]

    def another(self, term: str, draw: Draw) -> str:
        """Draw a value for a term, other than the one in force."""
        if term == "address":
            return draw.address(draw.person(), self.supplier)
        return draw.pick([str(days) for days in _PERIODS if str(days) != self.in_force(term)])


def terminate_agreement(draw: Draw, complexity: int) -> Task[Desk]:
    """Follow an agreement's amendments to the notice terms in force, and serve one notice."""
    desk = open_desk(draw)
    agreement, terms = _agreement(desk, draw)
    sibling = desk.add_agreement(draw, "AGR", "Equipment lease", agreement.counterparty)
    steps = Steps(call(tools.get_agreement, agreement.id))

    last: Amendment | None = None
    for _, piece in draw.spend(complexity - 2, {"amendment": 1}):
        amendment = _amendment(piece, terms)
        desk.amendments[amendment.id] = amendment
        if last:
            last.next_amendment = amendment.id
        else:
            agreement.first_amendment = amendment.id
        steps.add(call(tools.get_amendment, amendment.id))
        last = amendment

    address = terms.in_force("address")
    end = draw.today + timedelta(int(terms.in_force("period")))
    text = f"We terminate {agreement.id} with effect from {end}."
    quoted, brief = f"{text} Your reference: {terms.reference}.", f"Re {terms.reference.lower()}"
    steps.add(
        call(tools.serve_notice, agreement.id, address, end, quoted),
        also=call(
            tools.serve_notice, agreement.id, address.upper(), end, f"{brief}: we terminate."
        ),
        wrong=call(tools.serve_notice, agreement.id, address, end, text),
    )

    def check(now: Desk) -> Iterator[str]:
        notices = {key: now.agreements[key].notice for key in (agreement.id, sibling.id)}
        served = {key: (one.address, one.ends_on) for key, one in notices.items() if one}
        yield from differences("notice on", {agreement.id: (address, end)}, served)
        if (notice := notices[agreement.id]) and not mentions(notice.text, terms.reference):
            yield f"The notice does not quote {terms.reference}."

    return Task(
        f"Serve notice to terminate {agreement.id} with {agreement.counterparty}, at the address "
        f"for notices now in force. It is to end on today's date, {draw.today}, plus the notice "
        "period now in force, in calendar days. Amendments apply in the order in which they are "
        "filed, but only if both parties signed them, they are effective by today and they have "
        "not been revoked. If the supplier's notes ask us to quote a reference, put the latest "
        "one in the text of the notice.",
        desk,
        steps,
        check=check,
        slots=[
            Slot("agreement note", agreement, "note"),
            Slot("last note", last or agreement, "note"),
        ],
        structure="chain",
        one_shot=True,
    )


def _agreement(desk: Desk, draw: Draw) -> tuple[Agreement, _Terms]:
    supplier, reference = draw.firm(), draw.id("REF")
    title = f"{draw.pick(_SERVICES)} services agreement"
    agreement = desk.add_agreement(draw, "AGR", title, supplier)
    period, to_pay, *_ = draw.shuffled(_PERIODS)
    address, billing = (draw.address(draw.person(), supplier) for _ in range(2))
    agreement.clauses = {
        "Payment": f"Invoices fall due in {to_pay} days. Billing queries go to {billing}.",
        "Termination": f"Either party may terminate on {period} days' notice.",
        "Notices": f"Notices to the Supplier shall be served at {address}.",
    }
    agreement.note = f"From the supplier: please quote our reference {reference} in any notice."
    history = {"period": [(agreement.id, str(period))], "address": [(agreement.id, address)]}
    return agreement, _Terms(supplier, reference, history)


def _amendment(draw: Draw, terms: _Terms) -> Amendment:
    """Draw the next amendment, and bring the terms up to date with it."""
    amendment = Amendment(draw.id("AMD"), "", note=draw.pick(_COVER_NOTES))
    kind = draw.pick(("change", "change", "change", "unsigned", "future", "revocation", "other"))
    term = draw.pick(("period", "address"))
    history = terms.history[term]
    if kind == "other":
        days, address = terms.another("period", draw), terms.another("address", draw)
        amendment.text = draw.pick(_OTHER_CHANGES).format(days=days, address=address)
        if draw.chance(0.5):
            terms.reference = draw.id("REF")
            amendment.note = f"We have a new filing system: please quote {terms.reference} now."
    elif kind == "revocation" and len(history) > 1:
        revoked, _ = history[-1]
        amendment.text = f"{revoked} is revoked, and the wording that it replaced applies again."
        if draw.chance(0.25):
            amendment.signed_by = "the supplier only"
        else:
            history.pop()
    else:
        value = terms.another(term, draw)
        amendment.text = draw.pick(_WORDINGS[term]).format(value)
        if kind == "unsigned":
            amendment.signed_by = draw.pick(("the supplier only", "us only"))
        elif kind == "future":
            amendment.effective = f"on {draw.day(100, 300)}"
        else:
            history.append((amendment.id, value))
            if draw.chance(0.3):
                # One date for all of these, so that it cannot seem to overrule the filing order.
                amendment.effective = f"on {draw.today.replace(month=1, day=1)}"
    return amendment
