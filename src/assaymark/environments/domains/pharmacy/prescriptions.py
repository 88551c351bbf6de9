"""Work on prescriptions: answering refill requests, and screening for interactions."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from assaymark.environments import Document, Draw, Office, Slot, Steps, Task, call, differences
from assaymark.environments.domains.pharmacy import tools
from assaymark.environments.domains.pharmacy.state import (
    Monograph,
    Pharmacy,
    Prescription,
    RefillRequest,
    Screening,
    new_drug,
    open_pharmacy,
)

_DAYS_EARLY = 7
_DELIVER = (
    "I cannot get out this week, so please bring it to the house.",
    "Could your driver drop it off? My car is in the garage.",
)
_HOLD = (
    "I am away for now. Please do not fill it before {}.",
    "No hurry: please hold this one until {}, when I am back.",
)
_TAKEN_BACK = (
    "I pressed the button by mistake. Please ignore this request.",
    "I found another box in the cupboard, so please cancel this.",
)
_CHAT = ("", "", "Thank you!", "Last time it was delivered, but I will come in for this one.")
_CLASSES = ("velids", "tormanes", "quessols", "brelanes", "ondrixes", "parvoles")
_BANS = ("Never with {}.", "Must not be combined with {}.", "Rules out all {}.")
_CAPS = ("With it, {} are limited to {} mg a day.", "Keep {} to at most {} mg daily.")
_STOPPED = (
    "The doctor stopped {} last week; please leave it out of your check.",
    "Our chart is behind: the course of {} is finished, so please disregard it.",
)
_CARE_NOTES = ("", "", "Takes tablets with breakfast.", "Moved to the garden wing.")


def _request(pharmacy: Pharmacy, draw: Draw, case: str) -> tuple[RefillRequest, Prescription]:
    """Add a request whose prescription is due, early, expired or used up, often only just."""
    prescription = pharmacy.prescribe(draw, new_drug(draw))
    wait = draw.number(1, 6) if case == "early" else -draw.pick((0, 0, 2, 5))
    supply = timedelta(prescription.days_supply)
    last = draw.today + timedelta(wait + _DAYS_EARLY) - supply
    count = prescription.refills + (1 if case == "used up" else -draw.number(0, 1))
    prescription.fills = [last - supply * back for back in reversed(range(count))]
    if case == "expired":
        prescription.valid_until = draw.day(-4, -1)
    request = RefillRequest(draw.id("REQ"), prescription.id, draw.pick(_CHAT))
    pharmacy.requests[request.id] = request
    return request, prescription


def _transfer(pharmacy: Pharmacy, draw: Draw, prescription: Prescription) -> str:
    """Move a prescription's fills to a former pharmacy's record, with one that does not count."""
    rows = [{"filled": day, "outcome": "collected"} for day in prescription.fills]
    if draw.chance(0.5):
        rows.append({"filled": draw.day(-1, -1), "outcome": "never collected, put back in stock"})
    path = f"transfers/{draw.id('TR')}.{draw.pick(('csv', 'xml', 'yaml'))}"
    pharmacy.add_file(Document(path, rows, f"All our fills of {prescription.id}, now yours."))
    prescription.fills, prescription.transfer_file = [], path
    return path


def _refill(pharmacy: Pharmacy, draw: Draw, steps: Steps, kind: str) -> tuple[RefillRequest, str]:
    """Add a request and the steps that deal with it, and give the answer that it should have."""
    cases = ["deliver", "hold"]
    if pharmacy.requests:
        cases += ["due", "early", "used up"] + ["expired"] * (kind == "ours")
    case = draw.pick(cases)
    request, prescription = _request(pharmacy, draw, case)
    until = prescription.fills[-1] + timedelta(prescription.days_supply - _DAYS_EARLY)
    if kind == "transferred":
        steps.add(call(Office.read_file, _transfer(pharmacy, draw, prescription)), piece=request.id)

    right = call(tools.fill_refill, request.id, "counter")
    wrong, answer = right, "filled for counter"
    if case == "due":
        wrong = call(tools.request_renewal, request.id)
    elif case == "deliver":
        request.note = draw.pick(_DELIVER)
        right, answer = call(tools.fill_refill, request.id, "delivery"), "filled for delivery"
    elif case in ("hold", "early"):
        if case == "hold":
            until = draw.day(3, 12)
            request.note = draw.pick(_HOLD).format(until)
        right, answer = call(tools.defer_refill, request.id, until), f"deferred until {until}"
    else:
        right, answer = call(tools.request_renewal, request.id), "sent for renewal"
    # Some wishes cannot be granted, so that a note alone never settles the answer.
    if case in ("early", "used up", "expired") and draw.chance(0.5):
        request.note = draw.pick(_DELIVER)
        if case != "early" and draw.chance(0.5):
            request.note = draw.pick(_HOLD).format(draw.day(3, 12))
    # A fill that the desk's own records rule out is refused, and so is no lasting mistake.
    refused = kind == "ours" and case in ("used up", "expired")
    also = call(tools.request_renewal, request.id, "Please renew.") if refused else None
    steps.add(right, also=also, wrong=None if refused else wrong, piece=request.id)
    return request, answer


def answer_refills(draw: Draw, complexity: int) -> Task[Pharmacy]:
    """Fill, defer or send for renewal each refill request, counting fills made elsewhere."""
    pharmacy = open_pharmacy(draw)
    opening = call(tools.list_refill_requests)
    steps, wanted, requests = Steps(), {}, []
    steps.add(opening, also=[opening, call(Office.list_files)])
    for kind, piece in draw.spend(complexity - 1, {"ours": 1, "transferred": 2}, first="ours"):
        request, answer = _refill(pharmacy, piece, steps, kind)
        wanted[request.id] = answer
        requests.append(request)
        if len(requests) % 8 == 1:
            withdrawn, _ = _request(pharmacy, piece, "due")
            withdrawn.note = piece.pick(_TAKEN_BACK)
    asked = [pharmacy.prescriptions[one.prescription_id] for one in pharmacy.requests.values()]
    terms = {one.id: (one.refills, one.delivery_address) for one in asked}

    def check(now: Pharmacy) -> Iterator[str]:
        answers = {one.id: one.answer or None for one in now.requests.values()}
        yield from differences("answer to", wanted, answers)
        held = (now.prescriptions[key] for key in terms)
        found = {one.id: (one.refills, one.delivery_address) for one in held}
        yield from differences("refills and address of", terms, found)

    return Task(
        f"Answer the refill requests. Today is {draw.today}. Leave any that the patient has taken "
        "back. A prescription allows one first fill plus its number of refills. Fills at a former "
        "pharmacy count like ours, unless they were never collected. If a prescription has run out "
        "or has no fill left, ask for a renewal. Otherwise the next fill is due on the date of the "
        f"last one, plus its days of supply, minus {_DAYS_EARLY} days, or on any later date for "
        "which the patient asks. If that is after today, defer the request until then. If not, "
        "fill it: for the counter, unless the patient asks for delivery.",
        pharmacy,
        steps,
        check,
        slots=Slot.ends("request", requests, "note"),
        structure="batch",
        one_shot=True,
    )


def _interactions(
    draw: Draw, count: int, banned: list[str], chosen: str, unrelated: list[str]
) -> tuple[list[str], list[int]]:
    """Write what some medicines say of other classes, and give the limits on the chosen class."""
    said: list[list[str]] = [[] for _ in range(count)]
    caps = []
    for name in banned:
        draw.pick(said).append(draw.pick(_BANS).format(name))
    for sentences in said:
        if draw.chance(0.5):
            caps.append(draw.number(4, 16) * 5)
            sentences.append(draw.pick(_CAPS).format(chosen, caps[-1]))
        if not sentences or draw.chance(0.3):
            sentences.append(draw.pick(_BANS).format(draw.pick(unrelated)))
    return [" ".join(draw.shuffled(sentences)) for sentences in said], caps


def _screening(
    pharmacy: Pharmacy, draw: Draw, steps: Steps, lookups: int
) -> tuple[dict[str, Any], tuple[str, int]]:
    """Add a resident's screening and its steps, and give its row and the right proposal."""
    has_stopped = not pharmacy.screenings or draw.chance(0.25)
    options = {new_drug(draw): draw.number(4, 9) * 10 for _ in range(3)}
    screening = Screening(draw.id("SCR"), options)
    pharmacy.screenings[screening.id] = screening
    drugs, classes, rank = list(options), draw.shuffled(_CLASSES), draw.number(0, 2)
    texts, caps = _interactions(draw, 1 + lookups, classes[:rank], classes[rank], classes[3:])
    drug, dose = drugs[rank], min([options[drugs[rank]], *caps])

    medicines = [{"drug": new_drug(draw), "interactions": texts[0]}]
    for text in texts[1:]:
        monograph = Monograph(draw.id("MON"), new_drug(draw), text)
        pharmacy.monographs[monograph.id] = monograph
        medicines.append({"drug": monograph.drug, "monograph": monograph.id})
        steps.add(call(tools.get_monograph, monograph.id), piece=screening.id)
    note, careless = draw.pick(_CARE_NOTES), (drugs[0], options[drugs[0]])
    if has_stopped:
        stopped, lower = new_drug(draw), draw.pick((10, 15))
        text = draw.pick(_CAPS).format(classes[rank], lower)
        note, careless = draw.pick(_STOPPED).format(stopped), (drug, lower)
        if rank + 1 < len(drugs) and draw.chance(0.5):
            text = draw.pick(_BANS).format(classes[rank])
            careless = (drugs[rank + 1], options[drugs[rank + 1]])
        medicines.append({"drug": stopped, "interactions": text})
    mistake = call(tools.propose_option, screening.id, *careless)
    steps.add(
        call(tools.propose_option, screening.id, drug, dose),
        also=[mistake, call(tools.propose_option, screening.id, drug.upper(), dose)],
        wrong=None if careless == (drug, dose) else mistake,
        piece=screening.id,
    )
    offered = zip(drugs, classes, strict=False)
    row = {
        "screening": screening.id,
        "resident": draw.person(),
        "options": [f"{one} (class: {name}), {options[one]} mg a day" for one, name in offered],
        "takes": draw.shuffled(medicines),
        "note": note,
    }
    return row, (drug, dose)


def screen_interactions(draw: Draw, complexity: int) -> Task[Pharmacy]:
    """Choose for each care-home resident the drug and dose that their other medicines allow."""
    pharmacy = open_pharmacy(draw)
    path = f"inbox/{draw.id('HOME')}.jsonl"
    heading = "New prescriptions for our residents. Options are in the prescriber's order."
    sheet = pharmacy.add_file(Document(path, text=heading))
    steps, wanted = Steps(call(Office.read_file, path)), {}
    costs = {lookups: lookups + 1 for lookups in range(5)}
    for lookups, piece in draw.spend(complexity - 1, costs, first=0):
        row, proposal = _screening(pharmacy, piece, steps, lookups)
        sheet.rows.append(row)
        wanted[row["screening"]] = proposal

    def check(now: Pharmacy) -> Iterator[str]:
        found = {one.id: one.proposed for one in now.screenings.values()}
        return differences("proposal for", wanted, found)

    return Task(
        f"Screen the care home's new prescriptions in {path}. For each resident, propose the first "
        "of the prescriber's options whose class is not ruled out by any medicine that they take. "
        "The dose is the one prescribed, or the lowest limit that their medicines set for that "
        "class if this is lower. Where the file does not give a medicine's interactions, its "
        "monograph does. Leave out a medicine that the home's note says is no longer taken.",
        pharmacy,
        steps,
        check,
        slots=Slot.ends("resident", sheet.rows, "note", "file"),
        structure="gather",
    )
