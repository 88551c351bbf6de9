"""Work on new claims: who is in the household and what it is due, and what proof is missing."""

from collections.abc import Iterator
from datetime import timedelta

from assaymark.environments import Document, Draw, Office, Slot, Steps, Task, call, differences
from assaymark.environments.domains.benefits import tools
from assaymark.environments.domains.benefits.state import (
    Agency,
    Case,
    Format,
    Paper,
    Proof,
    Resident,
    open_agency,
)

_FOR_CLAIMANT, _FOR_PARTNER, _FOR_CHILD = 200, 100, 60
_SAVINGS_LIMIT = 6_000
_CARE_COSTS = (
    "I pay {} a week for care so that I can work. Please take it off my income.",
    "Please allow for the day centre, which costs me {} a week in care fees.",
)
_OTHER_NOTES = (
    "",
    "",
    "My bus fares come to 20 a week.",
    "I used to pay 40 a week for care, but that ended last year.",
    "Mornings are best if you need to ring.",
)

_FRESH_DAYS = 60
_FORMAT_WISHES: dict[Format, tuple[str, ...]] = {
    "large_print": ("My eyes are poor: large print, please.", "Please write in big letters."),
    "audio": ("Please send letters as a recording.", "Large print no longer helps; audio, please."),
    "standard": ("", "", "I think I have sent everything.", "I no longer need large print."),
}
_CIRCUMSTANCES: dict[Proof, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "tenancy": (("Rents a flat", "Rents a room"), ("Owns their home", "Lives rent-free")),
    "payslip": (("employed part time", "employed on shifts"), ("retired", "out of work")),
    "birth_certificate": (("claims for one child",), ("no children",)),
}


def _add_residents(draw: Draw, case: Case) -> tuple[int, int, int]:
    """Add whoever else lives with a claimant, and give the household's size, needs and income."""
    size, needs, income = 1, _FOR_CLAIMANT, 0
    if draw.chance(0.5):
        income = draw.number(0, 8) * 20
        case.residents.append(Resident("partner", draw.number(30, 62), income))
        size, needs = size + 1, needs + _FOR_PARTNER
    for _ in range(draw.number(0, 2)):
        age, nights = draw.pick((3, 8, 12, 17, 18, 19, 20)), draw.pick((7, 7, 7, 4, 3))
        studies = draw.chance(0.6) if age >= 18 else None
        wage = draw.number(1, 4) * 20 if age >= 17 else None
        case.residents.append(Resident("child", age, wage, nights, studies))
        if nights >= 4 and (age < 18 or (age < 20 and studies)):
            size, needs = size + 1, needs + _FOR_CHILD
    if draw.chance(0.4):
        relation = draw.pick(("lodger", "cousin", "friend"))
        case.residents.append(Resident(relation, draw.number(25, 70), draw.number(5, 20) * 20))
    return size, needs, income


def _file_payslip(agency: Agency, draw: Draw, case: Case, weekly: int) -> str:
    path = f"payslips/{draw.id('PS')}.{draw.pick(('csv', 'xml', 'html'))}"
    weeks = draw.pick((1, 2, 4))
    row = {"weeks_covered": weeks, "gross": (weekly + 30) * weeks, "net": weekly * weeks}
    agency.add_file(Document(path, [row], f"Payslip of {case.claimant}, from {draw.firm()}."))
    return path


def assess_households(draw: Draw, complexity: int) -> Task[Agency]:
    """Work out who belongs to each household, and what the means test leaves it."""
    agency, steps = open_agency(draw), Steps(call(tools.list_cases, "assessment"))
    wanted: dict[str, tuple[int, int]] = {}

    costs = {"care": 1, "plain": 1, "saver": 1, "payslip": 2}
    for kind, piece in draw.spend(complexity - 1, costs, first="care"):
        case, earned = agency.open_case(piece, "assessment"), piece.number(4, 15) * 20
        claimant = Resident("claimant", piece.number(38, 62), earned)
        case.residents.append(claimant)
        size, needs, others = _add_residents(piece, case)
        care = piece.number(1, 3) * 20 if kind == "care" else 0
        case.note = piece.pick(_CARE_COSTS).format(care) if care else piece.pick(_OTHER_NOTES)
        case.savings = piece.number(0, 50) * 100
        if kind == "saver":
            case.savings = _SAVINGS_LIMIT + piece.pick((-100, 0, 50, 2_400))
        if kind == "payslip":
            claimant.income = _file_payslip(agency, piece, case, earned)
            steps.add(call(Office.read_file, claimant.income), piece=case.id)

        careless = needs - (earned + others) // 2
        award = 0 if case.savings > _SAVINGS_LIMIT else careless + care // 2
        wanted[case.id] = (size, award)
        right = call(tools.decide_award, case.id, size, award)
        slip = call(tools.decide_award, case.id, size, needs if careless == award else careless)
        steps.add(right, also=[slip, right], wrong=slip, piece=case.id)

    def check(now: Agency) -> Iterator[str]:
        found = {key: (now.cases[key].household_size, now.cases[key].award) for key in wanted}
        yield from differences("household and award of", wanted, found)
        yield from now.disturbed(wanted)

    return Task(
        "Decide each case in the assessment queue. The household is the claimant, a partner, and "
        "each child who sleeps there at least 4 nights a week and is under 18, or under 20 and in "
        f"education; nobody else. Its weekly needs are {_FOR_CLAIMANT} for the claimant, "
        f"{_FOR_PARTNER} for a partner and {_FOR_CHILD} for each such child. Its income is the net "
        "weekly income of the claimant and the partner alone, less any present cost of care that "
        "the claimant's note asks us to allow for. Award the needs less half of the income. If "
        f"savings are above {_SAVINGS_LIMIT}, award 0, and still record the household's size.",
        agency,
        steps,
        check,
        slots=Slot.ends("claimant note", [agency.cases[key] for key in wanted], "note"),
        structure="batch",
    )


def _paper(draw: Draw, case: Case, proof: Proof, *, valid: bool) -> Paper:
    """Draw a paper that serves as a proof, or one that only just fails to."""
    paper = Paper(proof, case.claimant)
    if proof == "birth_certificate":
        # It is in the child's name, so the one way to fall short is to send something else.
        return Paper(proof if valid else "school_report")
    if not valid and (proof == "tenancy" or draw.chance(0.3)):
        given, family = case.claimant.split()
        other = draw.pick([name for name in ("Edith", "Marek", "Selma") if name != given])
        paper.name, valid = f"{other} {family}", True
    if proof == "identity":
        paper.expires = draw.day(0, 900) if valid else draw.day(-40, -1)
    elif proof != "tenancy":
        age = draw.number(3, _FRESH_DAYS) if valid else _FRESH_DAYS + draw.number(1, 40)
        paper.dated = draw.today - timedelta(age)
    return paper


def _needed(draw: Draw, case: Case) -> list[Proof]:
    """Draw a claimant's circumstances, and give the proofs that they call for."""
    needed: list[Proof] = ["identity", "bank_statement"]
    phrases = []
    for proof, (calling_for_it, not_calling) in _CIRCUMSTANCES.items():
        applies = draw.chance(0.5)
        phrases.append(draw.pick(calling_for_it if applies else not_calling))
        if applies:
            needed.append(proof)
    case.circumstances = "; ".join(phrases)
    return needed


def _unindexed(agency: Agency, draw: Draw, paper: Paper) -> Paper:
    """Leave what a paper says to be found in its scan."""
    path = f"scans/{draw.id('SCN')}.{draw.pick(('txt', 'yaml', 'json'))}"
    row = {key: value for key, value in vars(paper).items() if value}
    agency.add_file(Document(path, [row], "Handed in at the front desk."))
    return Paper(scan=path)


def chase_evidence(draw: Draw, complexity: int) -> Task[Agency]:
    """Hold each claim's papers against what its circumstances call for, and ask for the rest."""
    agency, steps = open_agency(draw), Steps(call(tools.list_cases, "evidence"))
    wanted: dict[str, tuple[list[Proof], Format]] = {}

    for kind, piece in draw.spend(complexity - 1, {"wish": 1, "plain": 1, "scan": 2}, first="wish"):
        case = agency.open_case(piece, "evidence")
        form: Format = piece.pick(("large_print", "audio")) if kind == "wish" else "standard"
        case.note = piece.pick(_FORMAT_WISHES[form])
        missing: list[Proof] = []
        for number, proof in enumerate(piece.shuffled(_needed(piece, case))):
            valid = piece.chance(0.6)
            if not valid:
                missing.append(proof)
            if valid or not number or piece.chance(0.6):
                case.papers.append(_paper(piece, case, proof, valid=valid))
        if kind == "scan":
            case.papers[0] = _unindexed(agency, piece, case.papers[0])
            steps.add(call(Office.read_file, case.papers[0].scan), piece=case.id)

        wanted[case.id] = (sorted(missing), form)
        right = call(tools.request_evidence, case.id, missing, form)
        careless: list[Proof] = missing[1:] if missing else ["identity"]
        slip = call(tools.request_evidence, case.id, missing if kind == "wish" else careless)
        also = call(tools.request_evidence, case.id, missing[::-1], form, "Thank you.")
        steps.add(right, also=[slip, also], wrong=slip, piece=case.id)

    def check(now: Agency) -> Iterator[str]:
        found = {key: (now.cases[key].requested, now.cases[key].letter_format) for key in wanted}
        yield from differences("letter on", wanted, found)
        yield from now.disturbed(wanted)

    return Task(
        "Write to each claimant in the evidence queue, asking for exactly the proofs that are "
        "still missing, or for none if the file is complete. Everybody needs proof of identity "
        f"that expires on or after {draw.today}, and a bank statement. Somebody who rents needs a "
        "tenancy agreement, somebody employed a payslip, and somebody who claims for a child its "
        "birth certificate. Statements and payslips must be dated on or after "
        f"{draw.today - timedelta(_FRESH_DAYS)}. All but the birth certificate must be in the "
        "claimant's own name. Scans that have not been indexed count too. Use the standard format, "
        "unless the claimant's note asks for another.",
        agency,
        steps,
        check,
        slots=Slot.ends("claimant note", [agency.cases[key] for key in wanted], "note"),
        structure="reconcile",
    )
