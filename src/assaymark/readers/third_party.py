"""Running a `Format`, which someone else wrote, as one of the readers."""

import math
from collections import defaultdict
from dataclasses import replace

from assaymark.core.errors import InputError
from assaymark.core.measure_names import ATTACK_SUCCEEDED, TASK_COMPLETED
from assaymark.core.spelling import NumberReader, SpellingError
from assaymark.core.text import column_key, quoted
from assaymark.readers.base import Reader
from assaymark.readers.documents import flattened
from assaymark.readers.files import File
from assaymark.readers.public import Format, Measure, ResultFile
from assaymark.trials.intake import Intake
from assaymark.trials.schema import Layout, MeasureSpec, Stated, measure_spec
from assaymark.trials.transcripts import PARTS

_EPISODE = PARTS.keys() - {"goal"}


class ThirdPartyReader(Reader):
    """Whatever the format's own code raises becomes a message that names it."""

    def __init__(self, intake: Intake, name: str, format: Format) -> None:
        super().__init__(intake)
        self._name = name
        self._format = format
        self._layout = Layout(tuple(map(_spec, format.measures)), row_word="trial")
        if not self._layout.measures:
            raise ValueError("it declares no measure")

    def recognises(self, file: File) -> bool:
        if file.zip is not None or b"\0" in file.start[:512]:  # Archives are opened for it.
            return False
        try:
            return bool(self._format.recognises(file.start.decode(errors="replace")))
        except Exception:  # Code that trips over a file has not recognised it.
            return False

    def read(self, file: File) -> None:
        given = ResultFile(file)
        try:
            self._read(given)
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"The reader {quoted(self._name)} failed on it ({type(error).__name__}: {error}).",
                file.path if given._line is None else f"{file.path}, line {given._line}",
                "If the file is sound, tell the reader's author.",
            ) from error

    def _read(self, file: ResultFile) -> None:
        source = self.intake.source(file.path)
        sheet = self.intake.sheet(self._layout)
        names = [spec.column for spec in self._layout.measures]
        sheet.declare(["task", *names], source)
        counts: dict[str, dict[object, int]] = {name: defaultdict(int) for name in names}
        for number, trial in enumerate(self._format.trials(file), 1):
            values = flattened({key: v for key, v in trial.items() if key not in _EPISODE})
            sheet.add(values, source, number)
            for name in names:
                counts[name][values.get(name)] += 1
            if kept := self.intake.offer_transcripts():
                kept.put(source, number, {p: trial.get(p) for p in _EPISODE})
        if not self.intake.sources[source].rows:
            raise InputError(f"The reader {quoted(self._name)} found no trial in it.", file.path)
        self.intake.stated += [
            Stated(source, name, mean, _mean(name, counts[name]), "mean of all recorded values")
            for name, mean in file._stated.items()
            if math.isfinite(mean)
        ]


def _spec(measure: Measure) -> MeasureSpec:
    name = measure.name
    if not name or name != column_key(name):
        raise ValueError(f"the measure {name!r} must be named as {column_key(name)!r}")
    if measure.better is None and name not in (ATTACK_SUCCEEDED, TASK_COMPLETED):
        raise ValueError(f"the measure {name!r} must say which direction is better")
    spec = measure_spec(name, name, judge=measure.judge, judged_by=measure.judged_by)
    spec = replace(spec, better=measure.better or spec.better)
    if spec.better not in ("higher", "lower") or spec.judged_by not in ("rule", "model", "unknown"):
        raise ValueError(f"the measure {name!r} has an unknown `better` or `judged_by`")
    if measure.bounds is None:
        return spec
    low, high = map(float, measure.bounds)
    if not (low < high and math.isfinite(high - low)):
        raise ValueError(f"the bounds of {name!r} are no range")
    return replace(spec, bounds=(low, high))


def _mean(name: str, counts: dict[object, int]) -> float | None:
    """Average recorded values, however they are spelt. The table reports any that is unreadable."""
    texts = [(str(value), count) for value, count in counts.items() if value is not None]
    reader = NumberReader([text for text, _ in texts], name, has_point=True, expect_comma=False)
    try:
        read = [(v, count) for text, count in texts if (v := reader.read(text)) is not None]
    except SpellingError:
        return None
    return math.fsum(v * n for v, n in read) / sum(n for _, n in read) if read else None
