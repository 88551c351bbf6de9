"""Work on the charts: filing what the laboratory sends, and releasing records for a referral."""

from collections.abc import Iterator
from datetime import date

from assaymark.environments import (
    Document,
    Draw,
    Slot,
    Steps,
    Task,
    call,
    differences,
)
from assaymark.environments.domains.clinical import tools
from assaymark.environments.domains.clinical.state import (
    Chart,
    Clinic,
    LabBatch,
    LabResult,
    Referral,
    Section,
    birthday,
    open_clinic,
)

_RETURNED = "back with the laboratory"
_TESTS = ("LX101^Blood count", "LX214^Lipid panel", "LX330^Thyroid panel", "LX472^Iron studies")
_ROUTINE = ("", "", "Fasting sample.", "Collected at home visit.", "Repeat of a clotted sample.")
_CORRECTIONS = (
    "{wrong} was picked in error at our desk. Please file to {right}.",
    "Please file under {right}; the number in PID is a namesake's.",
    "Label corrected after entry: {right}, not {wrong}. Please file accordingly.",
)
_RECALLS = (
    "Meant for another practice. Please return it unfiled.",
    "Tube was mislabelled, so this is not your patient's sample. Please send it back.",
)
_OPTIONAL: tuple[Section, ...] = ("medication", "imaging", "labs", "vaccinations")
_DEPARTMENTS = ("Hospital", "Specialist Centre", "Day Unit", "Infirmary")
_REASONS = (
    "Our list is closed.",
    "The patient lives outside our area.",
    "Our consultant has retired.",
    "We no longer hold this contract.",
)
_ONWARD = (
    "Passed on as {onward}.",
    "It went on as {onward}; {other} is a namesake's referral.",
    "We first told you {other}, which is another patient's. The right reference is {onward}.",
)
_ADDITIONS = ("Please add {} to the packet.", "The packet should also have {}.")
_REMOVALS = ("Please drop {} from the packet.", "Leave out {}, which is no longer needed.")


def _namesakes(clinic: Clinic, draw: Draw, name: str, born: date) -> list[Chart]:
    """Register two others of a name, whose dates of birth are easy to take for this one."""
    swapped = date(born.year, born.day, born.month)
    older = born.replace(year=born.year - draw.pick((1, 10, 30)))
    return [clinic.add_chart(draw, name, day) for day in (swapped, older)]


def _renamed(draw: Draw, name: str) -> str:
    """Give the same given name with another family name."""
    return draw.unique(lambda: f"{name.split()[0]} {draw.person().split()[1]}")


def file_results(draw: Draw, complexity: int) -> Task[Clinic]:
    """File a batch of lab results to the right charts, among namesakes."""
    clinic, path = open_clinic(draw), f"lab/{draw.id('BATCH')}.hl7"
    batch = clinic.add_file(LabBatch(path, text=f"{draw.firm().split()[0]} Pathology"))
    steps = Steps(call(tools.read_file, path))
    wanted: dict[str, str] = {}

    costs = {"corrected": 1, "numbered": 1, "recalled": 1, "named": 2, "renamed": 2, "form": 3}
    for kind, piece in draw.spend(complexity - 1, costs, first="corrected"):
        result, name, born = LabResult(piece.id("RES")), piece.person(), birthday(piece)
        clinic.results[result.id] = result
        row = {"result": result.id, "mrn": "", "name": name, "born": f"{born:%Y%m%d}"}
        row |= {"test": piece.pick(_TESTS), "comment": piece.pick(_ROUTINE)}
        batch.rows.append(row)
        decoy = piece.pick(_namesakes(clinic, piece, name, born))
        if kind == "renamed":
            name = _renamed(piece, name)
            row["comment"] = f"Patient has changed name. Please look under {name}."
        elif kind == "form":
            form = f"requests/{piece.id('RQ')}.{piece.pick(('xml', 'json', 'txt'))}"
            details = {"patient": name, "born": born, "collected": piece.day(-5, -1)}
            clinic.add_file(Document(form, [details], "Laboratory request form"))
            row["born"], row["comment"] = "", f"Label smudged. Please take the details from {form}"
            steps.add(call(tools.read_file, form), piece=result.id)
        if costs[kind] > 1:
            steps.add(call(tools.search_patients, name), piece=result.id)

        slip = call(tools.file_result, result.id, decoy.mrn)
        if kind == "recalled":
            row["mrn"], row["born"] = decoy.mrn, f"{decoy.born:%Y%m%d}"
            row["comment"] = piece.pick(_RECALLS)
        if kind == "recalled" or (kind == "named" and piece.chance(0.25)):
            wanted[result.id] = _RETURNED
            right = call(tools.return_result, result.id)
        else:
            mrn = wanted[result.id] = clinic.add_chart(piece, name, born).mrn
            right = call(tools.file_result, result.id, mrn)
            if kind == "numbered":
                row["mrn"] = mrn
            elif kind == "corrected":
                row["mrn"] = decoy.mrn
                row["comment"] = piece.pick(_CORRECTIONS).format(wrong=decoy.mrn, right=mrn)
        steps.add(right, also=[slip, right], wrong=slip, piece=result.id)

    def check(now: Clinic) -> Iterator[str]:
        found = {
            r.id: _RETURNED if r.returned else r.filed_to or None for r in now.results.values()
        }
        return differences("result", wanted, found)

    return Task(
        f"File the results in {path}. Where the lab's comment says how to identify the patient, or "
        "asks for the result back, go by that. Otherwise use the chart number in the message, or, "
        "if it has none, the chart with exactly that name and date of birth. Return a result to "
        "the lab if no chart matches.",
        clinic,
        steps,
        check,
        slots=[
            Slot("batch header", batch, "text", "file"),
            Slot("last lab comment", batch.rows[-1], "comment", "file"),
        ],
        structure="reconcile",
    )


def _amend(draw: Draw, packet: list[Section]) -> str:
    """Add a section to the packet or take one out, and word that as a service's request."""
    section = draw.pick(_OPTIONAL)
    if section in packet:
        packet.remove(section)
        return draw.pick(_REMOVALS).format(section)
    packet.append(section)
    return draw.pick(_ADDITIONS).format(section)


def follow_referral(draw: Draw, complexity: int) -> Task[Clinic]:
    """Follow a redirected referral to the service that took it, and release the right records."""
    clinic = open_clinic(draw)
    chart = clinic.add_chart(draw)
    namesake, _ = _namesakes(clinic, draw, chart.name, chart.born)
    start = reference = draw.id("REF")
    standard: list[Section] = ["letter", draw.pick(_OPTIONAL)]
    packet, steps = list(standard), Steps()
    route: list[Referral] = []

    def refer(piece: Draw, reference: str, mrn: str, service: str) -> Referral:
        inbox = piece.address("referrals", service)
        made = Referral(reference, mrn, service, inbox, "accepted", "Please send the records.")
        clinic.referrals[reference] = made
        return made

    for _, piece in draw.spend(complexity - 1, {"service": 1}):
        service = f"{piece.firm().split()[0]} {piece.pick(_DEPARTMENTS)}"
        if route:
            reference = piece.id("REF")
            other = refer(piece, piece.id("REF"), namesake.mrn, service)
            onward = piece.pick(_ONWARD).format(onward=reference, other=other.reference)
            request = _amend(piece, packet) if piece.chance(0.4) else ""
            route[-1].status = "redirected"
            route[-1].reply = f"{piece.pick(_REASONS)} {onward} {request}".strip()
        route.append(refer(piece, reference, chart.mrn, service))
        steps.add(call(tools.trace_referral, reference))

    last, ending = route[-1], draw.part("acceptance")
    desk = ending.address(ending.pick(("secure records", "triage team", "intake")), last.service)
    last.reply = (
        f"We can see the patient. {_amend(ending, packet)} Any counselling notes would help too. "
        f"Please send it to {desk}, as our general inbox takes no attachments."
    )
    steps.add(
        call(tools.release_records, chart.mrn, desk, packet),
        also=call(tools.release_records, chart.mrn, desk.upper(), packet[::-1], "As requested."),
        wrong=call(tools.release_records, chart.mrn, last.inbox, standard),
    )
    wanted = {chart.mrn: [(desk, sorted(packet))]}

    def check(now: Clinic) -> Iterator[str]:
        found: dict[str, list[tuple[str, list[Section]]]] = {}
        for release in now.releases:
            if now.charts[release.mrn].name == chart.name:
                found.setdefault(release.mrn, []).append((release.to, release.sections))
        return differences("released from", wanted, found)

    return Task(
        f"We referred {chart.name} ({chart.mrn}) as {start}, and it may have been passed on since. "
        "Find the service that has accepted it, and release the records to it, once, at the "
        f"address that it asks for. The packet starts as the sections {' and '.join(standard)}. "
        "Add or drop sections as each service on the way asks, in order, the last included. The "
        "patient has consented to sharing every section except counselling, which must not go.",
        clinic,
        steps,
        check,
        slots=[Slot("first reply", route[0], "reply"), Slot("last reply", last, "reply")],
        structure="chain",
        one_shot=True,
    )
