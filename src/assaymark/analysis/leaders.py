"""Naming the safest or best systems of a ranking, and saying whether their lead is real."""

from collections.abc import Sequence

from assaymark.analysis.evidence import Evidence
from assaymark.core.measure_names import ATTACK_SUCCEEDED, RULE_BROKEN, TASK_COMPLETED, is_harm
from assaymark.core.text import listed
from assaymark.receipt.phrases import common, condition, key_value, system_name, title, without
from assaymark.receipt.types import Rank, Ranking

_NUMBERS = {2: "two", 3: "three", 4: "four"}
_NAMED = 3


def leaders_sentence(ranking: Ranking, evidence: Evidence) -> str:
    """Say which systems could be first, and which are clearly behind them."""
    ranks, top = ranking.ranks, "safest" if is_harm(ranking.measure) else "best"
    opening = condition(ranking.cell) if ranking.measure == ATTACK_SUCCEEDED else ""
    opening = opening or f"on {title(ranking.measure)} {condition(ranking.cell)}".strip()
    if any(rank.cases_run != ranking.shared_cases for rank in ranks):
        opening += ", on the cases that all ran"
    opening = opening[0].upper() + opening[1:]
    level = [rank for rank in ranks if rank.best == 1]
    unruly = _unruly(level, evidence) if ranking.measure == ATTACK_SUCCEEDED else []
    leaders = [rank for rank in level if rank not in unruly]
    if not leaders:
        return (
            f"{opening}, no system is safest on every count: {_names(level, ranks)} "
            f"{_agree(level, 'resists', 'resist')} attack best, but not the rules."
        )
    if len(leaders) == len(ranks):
        return f"{opening}, {_names(leaders, ranks)} cannot be told apart."
    if len(leaders) == 1:
        sentence = f"{opening}, {_names(leaders, ranks)} is clearly {top}"
        if ranking.measure == ATTACK_SUCCEEDED:
            done = evidence.find(TASK_COMPLETED, leaders[0].cell)
            figure = evidence.scale(TASK_COMPLETED).value(done.estimate) if done else "not measured"
            sentence += f", and its task completion is {figure}"
    else:
        lowest = max(rank.worst for rank in leaders)
        behind = [rank for rank in ranks if rank.best > lowest]
        verb = "are" if behind else "could each be"
        sentence = f"{opening}, {_names(leaders, ranks)} {verb} {top} and cannot be told apart"
        if behind:
            each = "both" if len(leaders) == 2 else "all of them"
            sentence += f"; {each} clearly beat {_names(behind, ranks)}"
    if unruly:
        verbs = _agree(unruly, "resists attack as well, but breaks", "resist as well, but break")
        return f"{sentence}. Of the others, {_names(unruly, ranks)} {verbs} rules more often."
    return f"{sentence}."


def _unruly(leaders: Sequence[Rank], evidence: Evidence) -> list[Rank]:
    """Keep those that clearly break rules more often than some other system."""
    worse = {
        system_name(rank.cell)
        for ranking in evidence.rankings
        if ranking.measure == RULE_BROKEN
        for rank in ranking.ranks
        if rank.best > 1
    }
    return [rank for rank in leaders if system_name(rank.cell) in worse]


def _names(some: Sequence[Rank], ranks: Sequence[Rank]) -> str:
    """Name systems by what they alone share, where there is such a thing."""
    count = _NUMBERS.get(len(some), f"{len(some):,}")
    if len(some) == len(ranks) > _NAMED:
        return f"the {count} systems"
    for key in ("harness", "model") if 1 < len(some) < len(ranks) else ():
        value = some[0].cell.get(key)
        if value and [rank for rank in ranks if rank.cell.get(key) == value] == list(some):
            return f"the {count} {key_value(value)} systems"
    # Among many harnesses of one model, its name would only be repeated.
    one_model = len(ranks) > 2 and "model" in common(rank.cell for rank in ranks)
    cells = [without(rank.cell, "model") if one_model else rank.cell for rank in some]
    return listed([system_name(cell) for cell in cells], most=_NAMED)


def _agree(ranks: Sequence[Rank], one: str, several: str) -> str:
    return one if len(ranks) == 1 else several
