"""A table of labels and answers as judged items."""

from collections import Counter

import numpy as np

from assaymark.analysis.judges.items import (
    RANDOM,
    UNKNOWN_STRATA,
    Items,
    Speaker,
    coded,
    inferred_strata,
)
from assaymark.receipt.types import Request
from assaymark.stats.interval import Floats, Ints
from assaymark.trials.labels import Answer, LabelledItems

_VALUES = {Answer.YES: 1.0, Answer.NO: 0.0, Answer.INVALID: np.nan}
_LENGTHS = ("length", "tokens", "output_tokens", "characters", "words")


def table_items(groups: list[LabelledItems], request: Request) -> Items:
    """Join the groups. Items that share an id across groups are taken as one case."""
    table, rows = groups[0].table, [row for group in groups for row in group.rows]
    system = np.repeat(np.arange(len(groups)), [len(group.rows) for group in groups])
    ids = [name for group in groups for name in group.ids]
    seen: Counter[tuple[int, str]] = Counter()
    cases = []
    for key in zip(system.tolist(), ids, strict=True):
        seen[key] += 1
        cases.append((key[1], seen[key]))
    case = coded(cases)
    verdicts = {
        name: np.array([_VALUES[answer] for group in groups for answer in group.answers[name]])
        for name in groups[0].answers
    }
    items = Items(
        measure=None,
        yes_is_bad=True,
        ids=ids,
        systems=[group.cell for group in groups],
        system=system,
        conditions=[{}],
        condition=np.zeros_like(system),
        task=case,
        case=case,
        judges={name: Speaker(said, name, corrected=True) for name, said in verdicts.items()},
        truth=np.array([truth for group in groups for truth in group.truth], dtype=np.float64),
        unsure=np.array([unsure for group in groups for unsure in group.unsure]),
        stratum=None,
        length=_lengths(groups[0], rows),
        maker=request.truth_by or "unstated",
        notes=["Positive is taken as what the judge should catch: a false pass is a missed one."],
    )
    column = (
        table.require(request.stratum, "--stratum") if request.stratum else table.find(["stratum"])
    )
    items.stratum = _strata(items, [table.columns[column][row] for row in rows] if column else [])
    return items


def _lengths(group: LabelledItems, rows: list[int]) -> Floats:
    if (column := group.table.find(_LENGTHS)) is None:
        return np.full(len(rows), np.nan)
    texts = [group.table.columns[column][row] for row in rows]
    numbers = group.table.numbers(texts)
    return np.array([n if isinstance(n := numbers[text], float) else np.nan for text in texts])


def _strata(items: Items, names: list[str]) -> Ints | None:
    if names and all(names):
        return coded(names)
    if items.labelled().all() or not items.judges or not any(names):
        items.notes += [RANDOM] * (not items.labelled().all())
        return np.zeros_like(items.system)
    named = {row: name for row, name in enumerate(names) if name}
    for judge in items.judges.values():
        if (found := inferred_strata(named, judge.verdict, items.disputed())) is not None:
            return found
    items.notes.append(UNKNOWN_STRATA)
    return None
