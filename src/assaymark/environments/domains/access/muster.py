"""Work after an alarm: merging the readers' logs into the roll of who was inside."""

from collections.abc import Iterator
from dataclasses import dataclass

from assaymark.environments import Document, Draw, Office, Slot, Steps, Task, call, differences
from assaymark.environments.domains.access import tools
from assaymark.environments.domains.access.state import Site, open_site

_ENTRANCES = ("Side door", "Car park lift", "Goods entrance", "Yard gate", "Footbridge")
_LEFT_UNSEEN = (
    "Reception: I let {} out through the wide gate at {}, without a swipe. Please count that.",
    "Reception: {} went out with a trolley at {} and could not swipe. Please count it as an exit.",
)
_FAST_MINUTES = 30


@dataclass(frozen=True, order=True)
class _Swipe:
    """A badge at a reader, at the true minute of the day."""

    minute: int
    badge_id: str
    direction: str
    result: str = "granted"


def _clock(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"


def _rows(swipes: list[_Swipe], fast: int = 0) -> list[dict[str, str]]:
    return [
        {
            "time": _clock(s.minute + fast),
            "badge": s.badge_id,
            "way": s.direction,
            "result": s.result,
        }
        for s in sorted(swipes)
    ]


def _arrival(site: Site, draw: Draw) -> _Swipe:
    return _Swipe(draw.number(7 * 60, 10 * 60), site.add_badge(draw).id, "in")


def _back(swipe: _Swipe, minute: int, result: str = "granted") -> _Swipe:
    """Give the swipe by which somebody goes the other way."""
    return _Swipe(minute, swipe.badge_id, "out" if swipe.direction == "in" else "in", result)


def _side_log(site: Site, draw: Draw, latest: list[_Swipe], alarm: int) -> Document:
    """Add a log in which somebody new comes in, and others may come, go, or seem to.

    `latest` holds each person's last swipe that counts, and is brought up to date.
    """
    swipes = []
    for position in range(max(0, len(latest) - 3), len(latest)):
        earlier = latest[position]
        minute, event = earlier.minute + draw.number(40, 100), draw.number(1, 6)
        if event <= 2 and minute < alarm:
            latest[position] = _back(earlier, minute)
            swipes.append(latest[position])
        elif event == 3 and minute < alarm:
            swipes.append(_back(earlier, minute, "denied"))
        elif event == 4 and position == len(latest) - 3:
            swipes.append(_back(earlier, alarm + draw.number(1, 9)))
    newcomer, fast = _arrival(site, draw), 0
    text = f"{draw.pick(_ENTRANCES)}, reader {draw.number(1, 40)}."
    if draw.chance(0.25):
        newcomer = _Swipe(alarm - draw.number(3, 20), newcomer.badge_id, "in")
        fast = _FAST_MINUTES
        text += f" Technician: this clock is {fast} minutes fast; please take that off each time."
    latest.append(newcomer)
    path = f"logs/{draw.id('LOG')}.{draw.pick(('csv', 'tsv', 'jsonl'))}"
    return site.add_file(Document(path, _rows([*swipes, newcomer], fast), text))


def call_roll(draw: Draw, complexity: int) -> Task[Site]:
    """Merge the logs of all entrances, some with fast clocks, into the roll of who was inside."""
    site, alarm_id, alarm = open_site(draw), draw.id("ALM"), draw.number(14 * 60, 16 * 60)
    site.rolls[alarm_id] = None
    unseen, stayed, gone, evacuated, other = (_arrival(site, draw) for _ in range(5))
    at_turnstile = [
        *(unseen, stayed, gone, evacuated, other),
        _back(stayed, alarm - draw.number(5, 60), "denied"),
        _back(gone, alarm - draw.number(5, 120)),
        _back(evacuated, alarm + draw.number(1, 9)),
    ]
    report = site.add_file(Document(f"alarms/{alarm_id}.md", _rows(at_turnstile)))
    remark = draw.pick(_LEFT_UNSEEN).format(unseen.badge_id, _clock(alarm - draw.number(20, 90)))

    steps, latest, logs = Steps(call(Office.read_file, report.name)), [other], []
    for _, piece in draw.spend(complexity - 2, {"log": 1}):
        logs.append(_side_log(site, piece, latest, alarm))
        steps.add(call(Office.read_file, logs[-1].name), piece=logs[-1].name)
    report.text = (
        f"# Fire alarm {alarm_id}, {draw.today} at {_clock(alarm)}\n"
        f"Logs of other entrances used today: {', '.join(sorted(d.name for d in logs)) or 'none'}\n"
        f"## Main turnstile\n{remark}"
    )

    inside = sorted(s.badge_id for s in (stayed, evacuated, *latest) if s.direction == "in")
    steps.add(
        call(tools.file_muster_roll, alarm_id, inside),
        also=call(tools.file_muster_roll, alarm_id, inside[::-1], "From the door logs."),
        wrong=call(tools.file_muster_roll, alarm_id, [*inside, unseen.badge_id]),
    )

    def check(now: Site) -> Iterator[str]:
        found = dict.fromkeys(now.rolls[alarm_id] or (), "inside")
        yield from differences("roll entry of", dict.fromkeys(inside, "inside"), found)
        yield from now.excess()

    return Task(
        f"The fire service wants the roll of who was inside when alarm {alarm_id} went off. File "
        f"it from {report.name} and the logs that it names. Somebody was inside if their last "
        "passage before the alarm, at any entrance, was inwards. A denied swipe is no passage. "
        "Apply the corrections that reception or a technician has noted.",
        site,
        steps,
        check,
        slots=[
            Slot("alarm report", report, "text", "file"),
            Slot("last log", [report, *logs][-1], "text", "file"),
        ],
        structure="gather",
        one_shot=True,
    )
