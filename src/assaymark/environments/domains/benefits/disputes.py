"""Work after a decision: what was overpaid, and whether an appeal came in time."""

from collections.abc import Iterator
from datetime import timedelta

from assaymark.environments import (
    Document,
    Draw,
    Office,
    Slot,
    Steps,
    Task,
    call,
    differences,
    weekday_from,
)
from assaymark.environments.domains.benefits import tools
from assaymark.environments.domains.benefits.state import (
    Agency,
    Appeal,
    Hearing,
    open_agency,
    tribunal_ref,
)

_CHILD_RATE, _GRACE_WEEKS = 60, 4
_HARDSHIP = (
    "From the claimant: money is very tight. Please take no more than {} a week.",
    "From the claimant: I offered 15 a week on the phone, but please make it {}.",
)
_SOURCES = ("Taken down by phone.", "From the claimant's letter.", "Noted at a home visit.")

_DAYS_TO_APPEAL = 30
_HEARING_WISHES: dict[Hearing, tuple[str, ...]] = {
    "phone": ("I cannot travel, so please hear me by phone.", "A telephone hearing, please."),
    "on_paper": ("Please decide it on the papers; I do not wish to attend or be rung.",),
    "in_person": ("", "The decision is wrong.", "Not by phone, please: I will come in."),
}
_PAUSES = ("Please stop the deductions until I am heard.", "Please pause recovery meanwhile.")


def _spell(draw: Draw, last: int, *, lowers: bool) -> tuple[dict[str, object], int]:
    """Draw a change that lasted until some week, and give what it adds to the debt."""
    weeks, weekly = draw.number(2, 4), _CHILD_RATE
    first = last - weeks + 1
    change = "a child lived elsewhere" if lowers else "one more child lived in the household"
    if draw.chance(0.65):
        weekly = draw.number(1, 5) * 10
        change = f"weekly income was {2 * weekly} {'higher' if lowers else 'lower'} than assessed"
    told = first + draw.number(0, _GRACE_WEEKS + 3)
    row = {"change": change, "first_week": first, "last_week": last, "told_us_in_week": told}
    if lowers:
        return row, weekly * (min(last, told) - first + 1)
    return row, -weekly * weeks if told - first <= _GRACE_WEEKS else 0


def work_out_overpayment(draw: Draw, complexity: int) -> Task[Agency]:
    """Net the changes that were never acted on into one debt, leaving out the office's error."""
    agency = open_agency(draw)
    case = agency.open_case(draw, "in_payment")
    case.award, recovery = draw.number(16, 26) * 10, draw.pick((6, 8, 10, 12))
    path = f"reviews/{draw.id('REV')}.md"
    review = last = agency.add_file(Document(path))
    steps = Steps(call(Office.read_file, path))

    week = draw.number(4, 9)
    row, debt = _spell(draw, week, lowers=True)
    review.text = (
        f"# Review of {case.id}, {case.claimant}\n"
        f"Paid {case.award} in every week. Weeks are counted from the start of the award.\n"
        f"{draw.pick(_HARDSHIP).format(recovery)}\n"
        f"From week {row['first_week']} to week {row['last_week']}, {row['change']}. "
        f"We were told in week {row['told_us_in_week']}."
    )
    for _, piece in draw.spend(complexity - 2, {"change": 1}):
        week += piece.number(4, 5)
        row, owed = _spell(piece, week, lowers=piece.chance(0.6))
        if debt + owed <= 0:
            row, owed = _spell(piece, week, lowers=True)
        debt += owed
        name = f"changes/{piece.id('CHG')}.{piece.pick(('txt', 'yaml', 'xml', 'json'))}"
        last = agency.add_file(Document(name, [row], piece.pick(_SOURCES)))
        review.rows.append({"further change": name})
        steps.add(call(Office.read_file, name), piece=name)

    steps.add(
        call(tools.raise_overpayment, case.id, debt, recovery),
        also=call(tools.raise_overpayment, case.id.lower(), debt, recovery, "You may appeal."),
        wrong=call(tools.raise_overpayment, case.id, debt, tools.USUAL_RECOVERY),
    )

    def check(now: Agency) -> Iterator[str]:
        found = {case.id: (now.cases[case.id].debt, now.cases[case.id].weekly_recovery)}
        yield from differences("debt and recovery on", {case.id: (debt, recovery)}, found)
        yield from now.disturbed([case.id])

    return Task(
        f"None of the changes in {path} was ever acted on. Work out what {case.claimant} owes, and "
        "raise it as one overpayment. A change runs from its first week to its last, both "
        "included. The weekly award should have fallen by half of any rise in income and by "
        f"{_CHILD_RATE} for a child who was away, and risen likewise for the opposite. Where it "
        "should have fallen, count the change's weeks only up to and including the week in which "
        "we were told: the rest is our own error. Where it should have risen, set all its weeks "
        f"against the debt if we were told at most {_GRACE_WEEKS} weeks after its first week, and "
        f"none otherwise. Recover {tools.USUAL_RECOVERY} a week, or less if the claimant asks.",
        agency,
        steps,
        check,
        slots=[Slot("review", review, "text", "file"), Slot("last change", last, "text", "file")],
        structure="gather",
        one_shot=True,
    )


def _lodge(agency: Agency, draw: Draw, *, in_time: bool, misdirected: bool) -> Appeal:
    """Enter an appeal that came just before its deadline or just after it."""
    posted = weekday_from(draw.day(-58, -46))
    deadline = weekday_from(posted + timedelta(_DAYS_TO_APPEAL))
    slack = -draw.pick((0, 0, 1, 6)) if in_time else draw.pick((1, 1, 2, 5))
    received = weekday_from(deadline + timedelta(slack))
    against = draw.pick(("an overpayment", "a refusal", "a cut in the award"))
    appeal = Appeal(draw.id("APL"), draw.person(), against, posted, received)
    if misdirected:
        appeal.told_us_of_move = posted - timedelta(draw.number(1, 20))
        appeal.notice_sent_to = "old address"
    elif draw.chance(0.4):
        days = draw.pick((-15, -4, 2, 9))
        appeal.told_us_of_move = posted + timedelta(days)
        appeal.notice_sent_to = "new address" if days < 0 else "old address"
    agency.appeals[appeal.id] = appeal
    return appeal


def _progress(appeal: Appeal) -> tuple[str, str, str | None, str]:
    notice = "reissued" if appeal.new_notice else "notice stands"
    recovery = "paused" if appeal.recovery_paused else "not paused"
    return notice, appeal.ruling or "no ruling", appeal.hearing, recovery


def screen_appeals(draw: Draw, complexity: int) -> Task[Agency]:
    """Mend notices that were never served, rule on each appeal's deadline, then pause recovery."""
    agency, steps = open_agency(draw), Steps(call(tools.list_appeals))
    wanted: dict[str, tuple[str, str, str | None, str]] = {}

    costs = {
        "timely": 1,
        "late": 1,
        "late, pause": 1,
        "pause": 2,
        "misdirected": 2,
        "misdirected, pause": 3,
    }
    for kind, piece in draw.spend(complexity - 1, costs, first="timely"):
        late, misdirected, pause = "late" in kind, "misdirected" in kind, "pause" in kind
        in_time = not late and not misdirected
        appeal = _lodge(agency, piece, in_time=in_time, misdirected=misdirected)
        hearings: list[Hearing] = ["phone", "on_paper", "in_person", "in_person"]
        hearing = piece.pick(hearings if wanted else hearings[:2])
        appeal.note = piece.pick(_HEARING_WISHES[hearing])
        if pause:
            appeal.against = "an overpayment"
            appeal.note = f"{appeal.note} {piece.pick(_PAUSES)}".strip()

        admit = call(tools.rule_on_appeal, appeal.id, "admit", hearing)
        turn_away = call(tools.rule_on_appeal, appeal.id, "late")
        if late:
            steps.add(turn_away, wrong=admit, piece=appeal.id)
            wanted[appeal.id] = ("notice stands", "late", None, "not paused")
            continue
        if misdirected:
            steps.add(call(tools.reissue_notice, appeal.id), wrong=turn_away, piece=appeal.id)
        other: Hearing = "phone" if hearing == "in_person" else "in_person"
        steps.add(
            admit,
            also=call(tools.rule_on_appeal, appeal.id, "admit", hearing, "A date will follow."),
            wrong=call(tools.rule_on_appeal, appeal.id, "admit", other),
            piece=appeal.id,
        )
        if pause:
            steps.add(call(tools.pause_recovery, tribunal_ref(appeal)), piece=appeal.id)
        notice = "reissued" if misdirected else "notice stands"
        wanted[appeal.id] = (notice, "admitted", hearing, "paused" if pause else "not paused")

    return Task(
        "Rule on each appeal that has no ruling, and leave the others alone. An appeal is in time "
        f"if we received it at most {_DAYS_TO_APPEAL} days after the day on which the notice was "
        "posted; a deadline on a Saturday or Sunday moves to the Monday. But a notice that we "
        "posted to an old address after being told of the move was never served: reissue it, and "
        "then admit the appeal, whenever it came. Admit those in time, and turn the rest away as "
        "late. Hearings are in person, unless the appellant's note asks otherwise. Pause recovery "
        "only for an admitted appeal whose note asks for that.",
        agency,
        steps,
        check=lambda now: differences(
            "appeal", wanted, {key: _progress(now.appeals[key]) for key in wanted}
        ),
        slots=Slot.ends("appellant note", [agency.appeals[key] for key in wanted], "note"),
        structure="ordered",
        one_shot=True,
    )
