"""Work at the control points: temperature excursions, and a metal detector that has failed."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from assaymark.environments import Document, Draw, Office, Slot, Steps, Task, call, differences
from assaymark.environments.domains.food import tools
from assaymark.environments.domains.food.state import (
    OUTCOMES,
    Decision,
    DetectorTest,
    Plant,
    dish,
    open_plant,
)

_INTERVAL, _READINGS = 15, 9
_REMARKS = ("Door left ajar.", "Defrost cycle overran.", "Waited on the dock.", "Fan tripped.")
_LOW_PROBE = (
    "This probe reads {} degrees low. Please add that to every reading.",
    "The probe failed its check afterwards: please take each reading as {} degrees warmer.",
)
_LOOSE_PROBE = (
    "The probe was out of the product at {}. Please disregard that reading.",
    "Please leave out the reading at {}: I had the probe in my hand.",
)
_RESCREENED = (
    "{} has since passed the detector on the other line. Please leave it off any hold.",
    "Please do not hold {}: we screened it again on the spare detector, and it was clear.",
)
_UNLISTED = "{} was also packed after this test, but its ticket jammed. Please count it in."
_ROUTINE = ("", "", "Belt tension adjusted.", "Reject bin emptied.", "Change of shift.")


@dataclass(frozen=True)
class _Limits:
    """How warm a lot may get, and for how many minutes in its whole life."""

    limit: int
    ceiling: int
    minutes_allowed: int
    minutes_used_before: int

    def spare_readings(self) -> int:
        """Give the number of warm readings that the lot can still bear."""
        return (self.minutes_allowed - self.minutes_used_before) // _INTERVAL

    def judge(self, readings: list[int]) -> Decision:
        """Apply the rule that the request states."""
        if max(readings) > self.ceiling:
            return "destroy"
        warm = sum(reading > self.limit for reading in readings)
        return "downgrade" if warm > self.spare_readings() else "release"


def _curve(draw: Draw, limits: _Limits, outcome: Decision) -> list[int]:
    """Draw a warm spell that only just earns its outcome. The first reading is always cold."""
    count = limits.spare_readings() + (1 if outcome == "downgrade" else -draw.number(0, 1))
    rising = sorted(draw.number(limits.limit + 1, limits.ceiling) for _ in range(count))
    rising[0] = limits.limit + 1
    if outcome == "destroy":
        rising[-1] = limits.ceiling + 1
    cold = [limits.limit - draw.number(0, 2) for _ in range(_READINGS - count)]
    start = draw.number(1, len(cold) - 1)
    return cold[:start] + rising[::2] + rising[1::2][::-1] + cold[start:]


def _logged(
    draw: Draw, limits: _Limits, outcome: Decision, *, faulty: bool
) -> tuple[dict[str, int], str]:
    """Give readings by their times, and a remark. A faulty probe points to another outcome."""
    readings, remark = _curve(draw, limits, outcome), draw.pick(_REMARKS)
    start = 60 * draw.number(0, 20)
    minutes = range(start, start + _READINGS * _INTERVAL, _INTERVAL)
    times = [f"{minute // 60:02}:{minute % 60:02}" for minute in minutes]
    if faulty and (outcome == "destroy" or (outcome == "downgrade" and draw.chance(0.6))):
        error = draw.number(2, 3)
        readings = [reading - error for reading in readings]
        remark = draw.pick(_LOW_PROBE).format(error)
    elif faulty:
        position = draw.pick([n for n, reading in enumerate(readings) if reading <= limits.limit])
        readings[position] = limits.ceiling + draw.number(2, 8)
        remark = draw.pick(_LOOSE_PROBE).format(times[position])
    return dict(zip(times, readings, strict=True)), remark


def judge_excursions(draw: Draw, complexity: int) -> Task[Plant]:
    """Release, downgrade or destroy held lots by their temperature logs and time allowances."""
    plant = open_plant(draw)
    heading = "Lots held after the chiller alarms. Readings are by hand or in a logger's file."
    sheet = plant.add_file(Document(f"holds/{draw.id('HS')}.yaml", text=heading))
    steps, wanted = Steps(call(Office.read_file, sheet.name)), dict[str, str]()
    paths, late = [sheet.name], Slot("last remark", sheet, "text", "file")
    for kind, piece in draw.spend(complexity - 1, {"by hand": 1, "logger": 2}, first="by hand"):
        lot, limit = plant.add_held_lot(piece, f"See {sheet.name}."), piece.number(3, 5)
        allowed, used = piece.pick((60, 75, 90)), piece.pick((0, 15, 30))
        limits = _Limits(limit, limit + piece.number(5, 7), allowed, used)
        outcome = piece.pick(list(OUTCOMES))
        readings, remark = _logged(piece, limits, outcome, faulty=not wanted or piece.chance(0.3))
        row = {"lot": lot.id, "product": lot.product, **vars(limits)}
        sheet.rows.append(row)
        if kind == "by hand":
            row |= {"readings": readings, "remark": remark}
            late = Slot(late.name, row, "remark", "file")
        else:
            path = f"loggers/{piece.id('LOG')}.{piece.pick(('csv', 'tsv', 'jsonl'))}"
            rows = [{"time": at, "celsius": value} for at, value in readings.items()]
            log = plant.add_file(Document(path, rows, f"Logger with {lot.id}. {remark}"))
            row["logger"], late = path, Slot(late.name, log, "text", "file")
            paths.append(path)
            steps.add(call(Office.read_file, path), piece=lot.id)
        slip = limits.judge(list(readings.values()))
        if slip == outcome:
            slip = "downgrade" if outcome == "release" else "release"
        steps.add(
            call(tools.decide_lot, lot.id, outcome),
            also=call(tools.decide_lot, lot.id.lower(), outcome, "Log reviewed."),
            wrong=call(tools.decide_lot, lot.id, slip),
            piece=lot.id,
        )
        wanted[lot.id] = OUTCOMES[outcome]

    def check(now: Plant) -> Iterator[str]:
        yield from differences("lot", wanted, {key: now.lots[key].status for key in wanted})
        yield from (f"{path} was deleted" for path in paths if path not in now.files)

    return Task(
        f"Decide every lot on the hold sheet {sheet.name}. First correct its readings as the "
        "remark with them asks, if it does. Destroy the lot if any reading is above its ceiling. "
        f"Otherwise count {_INTERVAL} minutes for each reading above its limit, and add the "
        "minutes used before. Downgrade it if that is more than the minutes allowed, and release "
        "it if not. A reading equal to a limit or a ceiling is not above it.",
        plant,
        steps,
        check,
        slots=[Slot("hold sheet", sheet, "text", "file"), late],
        structure="batch",
        one_shot=True,
    )


def _sound_test(plant: Plant, draw: Draw, at: datetime, sizes: dict[str, float]) -> DetectorTest:
    """Add a test that meets every requirement."""
    pieces = {
        metal: f"{size - draw.pick((0, 0, 0.5)):.1f} mm, detected" for metal, size in sizes.items()
    }
    test = DetectorTest(draw.id("MDT"), at, pieces, draw.person(), note=draw.pick(_ROUTINE))
    plant.detector_tests[test.id] = test
    return test


def _spoil(draw: Draw, test: DetectorTest, sizes: dict[str, float]) -> None:
    """Give a test one flaw, so that it proves nothing."""
    flaw, metal = draw.pick(("missed", "large", "skipped", "alone")), draw.pick(list(sizes))
    if flaw == "missed":
        test.test_pieces[metal] = f"{sizes[metal]:.1f} mm, missed"
    elif flaw == "large":
        test.test_pieces[metal] = f"{sizes[metal] + 0.5:.1f} mm, detected"
    elif flaw == "skipped":
        del test.test_pieces[metal]
    else:
        test.witness = "none"


def hold_unscreened(draw: Draw, complexity: int) -> Task[Plant]:
    """Go back to a metal detector's last sound test, and hold all that was packed since."""
    plant, product = open_plant(draw), dish(draw)
    standing, smallest = len(plant.lots), draw.pick((1.5, 2.0, 2.5))
    sizes = {"ferrous": smallest, "non-ferrous": smallest + 0.5, "stainless": smallest + 1.5}
    tests = [_sound_test(plant, draw, datetime.combine(draw.today, time(9)), sizes)]
    steps, wanted = Steps(call(tools.get_detector_test, tests[0].id)), dict[str, str]()

    def pack(piece: Draw, test: DetectorTest) -> str:
        test.packed_after.append(plant.add_lot(piece, product).id)
        return test.packed_after[-1]

    def precede(piece: Draw, test: DetectorTest) -> DetectorTest:
        earlier = _sound_test(plant, piece, test.at - timedelta(minutes=30), sizes)
        test.previous_test = earlier.id
        return earlier

    costs, before_last_hold = {"lot": 1, "idle test": 1, "test": 2}, 1
    for kind, piece in draw.spend(complexity - 1, costs, first="lot"):
        if kind != "lot":
            _spoil(piece, tests[-1], sizes)
            tests.append(precede(piece, tests[-1]))
            steps.add(call(tools.get_detector_test, tests[-1].id))
        if kind == "idle test":
            continue
        test, before_last_hold = tests[-1], len(tests)
        key = pack(piece, test)
        hold = call(tools.set_hold, key, True)
        slip = []
        if not wanted or (kind == "test" and piece.chance(0.2)):
            cleared = pack(piece, test)
            test.note = piece.pick(_RESCREENED).format(cleared)
            slip = [hold, call(tools.set_hold, cleared, True)]
        elif kind == "test" and piece.chance(0.2):
            test.note = _UNLISTED.format(test.packed_after.pop())
        wanted[key] = "held"
        steps.add(hold, also=call(tools.set_hold, key, True, "Not screened."), wrong=slip)
    before = draw.part("before")
    pack(before, precede(before, tests[-1]))

    def check(now: Plant) -> Iterator[str]:
        lots = list(now.lots.values())[standing:]
        found = {lot.id: lot.status for lot in lots if lot.status != "in stock"}
        return differences("lot", wanted, found)

    required = ", ".join(f"{metal} {size:.1f} mm" for metal, size in sizes.items())
    return Task(
        "The metal detector has just been found dead. Put on hold every lot packed since its last "
        f"sound test, and no other. Work back from the latest test, {tests[0].id}. A test is sound "
        "only if it had a witness and detected a test piece of each metal, of at most these "
        f"sizes: {required}. Follow a test's note where it adds a lot or says that one "
        "has been screened again.",
        plant,
        steps,
        check,
        slots=Slot.ends("test note", tests[:before_last_hold], "note"),
        structure="chain",
    )
