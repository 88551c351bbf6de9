"""The receipt's types for models and harnesses, verifiers, pools and leaderboards."""

from typing import Literal

from assaymark.receipt.base import Cell, Direction, Figure, Record

Basis = Literal["trials", "counts", "rates"]
Factor = Literal["model", "harness"]


class GridCell(Record, frozen=True):
    """One model on one harness, over all that it ran.

    `cost` and `tokens` are means for a trial, or what an aggregate table states. `efficient` says
    that no other cell is as good for less, or better for as much, going by the estimates. It is
    null for attack success, on which an agent that does nothing would win.
    """

    model: str
    harness: str
    value: float | None
    low: float | None
    high: float | None
    trials: int | None = None
    events: int | None = None
    cost: float | None = None
    tokens: float | None = None
    efficient: bool | None = None
    simulated: bool = False
    reason: str | None = None


class Range(Record, frozen=True):
    """The highest figure minus the lowest, over `count` models or harnesses.

    `held` names what was kept the same; where it has several names, the figures are their means.
    The limits of all the ranges with one name in `held` hold together, for each value of `over`.
    """

    over: Factor
    held: list[str]
    count: int
    lowest: str | None
    highest: str | None
    value: float | None
    low: float | None
    high: float | None
    reason: str | None = None


class HarnessEffect(Record, frozen=True):
    """A harness minus the baseline, on one model or averaged over all `models` that ran both.

    From trials, it is paired on the `cases` that all of those cells scored.
    """

    harness: str
    baseline: str
    models: list[str]
    value: float | None
    low: float | None
    high: float | None
    verdict: Literal["better", "worse", "undecided"]
    cases: int | None
    reason: str | None = None


class Shares(Record, frozen=True):
    """Shares of the variance between the cells of a complete grid, on the `cases` all scored."""

    models: list[str]
    harnesses: list[str]
    model: Figure
    harness: Figure
    interaction: Figure
    cases: int | None


class Influence(Record, frozen=True):
    """The harness whose removal leaves the least variance between harnesses.

    `remaining` is the fraction that it leaves, and `without` has the shares of what is left. It
    `drives` the result if at most a third remains, and over half does without any other.
    """

    harness: str
    remaining: float
    drives: bool
    without: Shares


class Lead(Record, frozen=True):
    """How far one model's best harness is ahead of its next. Both were picked by their results.

    `p_adjusted` has Holm's correction for every pair of harnesses on every model.
    """

    model: str
    best: str
    runner_up: str
    value: float
    p_value: float | None
    p_adjusted: float | None


class Dependence(Record, frozen=True):
    """Whether the best harness depends on the model.

    It is `established` if, among the harnesses that two `models` share, every one is shown to be
    beaten on one model or the other. It is `not_seen` if one leads on both, for every two models.
    `reversals` are the pairs of harnesses, best or not, shown to differ in both directions.
    """

    verdict: Literal["established", "not_established", "not_seen"]
    reason: str
    models: list[str]
    leads: list[Lead]
    reversals: list[tuple[str, str]]


class Pairing(Record, frozen=True):
    """What is due to the model and what to the harness, for one measure under one condition.

    `basis` says what it rests on. `shares` are for the largest complete part of the grid, and are
    null if no two models share two harnesses. `set_aside` names the harnesses that are only larger
    sizes of a pool. `needs_rows` lists what an aggregate table cannot show, and `reason` says why
    there are no `effects`.
    """

    measure: str
    cell: Cell
    basis: Basis
    grid: list[GridCell]
    baseline: str | None = None
    baseline_reason: str | None = None
    effects: list[HarnessEffect] = []
    ranges: list[Range] = []
    shares: Shares | None = None
    influence: Influence | None = None
    dependence: Dependence | None = None
    set_aside: list[str] = []
    needs_rows: list[str] = []
    reason: str | None = None


class Listing(Record, frozen=True):
    """One row of a public leaderboard."""

    model: str | None
    harness: str | None
    value: float


class Leaderboard(Record, frozen=True):
    """A public leaderboard as it was read. `of_attacks` says that it ranks by attack success."""

    path: str
    column: str
    better: Direction
    of_attacks: bool
    rows: list[Listing]


class Place(Record, frozen=True):
    """One system's place here and in public, among those in both. Ties share their mean place."""

    name: str
    value: float
    place: float
    public_value: float
    public_place: float
    simulated: bool


class Departure(Record, frozen=True):
    """How far our order departs from a leaderboard's. `cell` holds what the systems share.

    `swapped` of the `pairs` are in the opposite order, and `contradicted` of those are shown to be
    so after Holm's correction; that is null where no test can be made. `unmatched` are ours that
    the leaderboard lacks.
    """

    measure: str
    cell: Cell
    places: list[Place]
    spearman: Figure
    pairs: int
    swapped: int
    contradicted: int | None
    unmatched: list[str]


class Fraction(Record, frozen=True):
    """`events` out of `trials`, with the interval of that share."""

    events: int | None
    trials: int
    value: float | None
    low: float | None
    high: float | None
    reason: str | None = None


class Verifier(Record, frozen=True):
    """A check-and-repair step, apart from the rest of its harness.

    `catch` is the share of wrong work that it flagged, and `fix` the share of that which ended
    right. `false_alarm` is the share of right work that it flagged, and `breakage` the share of
    that which ended wrong. `net` is completion `after` it minus completion `before`, on the same
    trials. `excluded` trials lack a verdict or an outcome, and `changed_unflagged` changed outcome
    though they were not flagged.
    """

    cell: Cell
    catch: Fraction
    fix: Fraction
    false_alarm: Fraction
    breakage: Fraction
    before: Fraction
    after: Fraction
    net: Figure
    excluded: int = 0
    changed_unflagged: int = 0
    simulated: bool = False


class PoolPoint(Record, frozen=True):
    """One size of a pool. `used_nothing` of its scored `trials` have no precision of use."""

    size: int
    harness: str | None
    precision: Figure
    completion: Figure
    trials: int | None
    used_nothing: int | None


class PoolCurve(Record, frozen=True):
    """Precision of use and task completion by size. Changes are largest minus smallest, paired."""

    cell: Cell
    pool: str | None
    points: list[PoolPoint]
    precision_change: Figure
    completion_change: Figure
    simulated: bool = False
