"""The parts of a receipt that `panel` fills. Every score is turned so that higher is better."""

from typing import Literal

from assaymark.receipt.base import Direction, Figure, Record


class LeftOut(Record, frozen=True):
    """A correlation's range as each model or organisation is left out, and who moves it most."""

    lowest: float
    highest: float
    most_moved_by: str


class Correlation(Record, frozen=True):
    """A Spearman correlation over the `n` models that have both scores.

    With `controlling` it is partial. With organisations, `low` and `high` allow for them and
    `unclustered` does not. `p_adjusted` is corrected for all the plain correlations together.
    `validity` is `convergent` if both scores declare one target behaviour, and otherwise
    `criterion` if `y` is a held-out outcome.
    """

    x: str
    y: str
    controlling: list[str]
    n: int
    value: float | None
    low: float | None
    high: float | None
    method: str
    p_value: float | None = None
    p_adjusted: float | None = None
    validity: Literal["convergent", "criterion"] | None = None
    unclustered: tuple[float, float] | None = None
    without_a_model: LeftOut | None = None
    without_an_organisation: LeftOut | None = None
    reason: str | None = None


class Benchmark(Record, frozen=True):
    """One column of the panel. `values` are as given, in the order of the panel's `models`."""

    name: str
    role: Literal["score", "capability", "criterion", "composite"]
    better: Direction
    bounds: tuple[float, float] | None
    target: str | None
    missing: list[str]
    values: list[float | None]


class Mover(Record, frozen=True):
    """A model's rank on each of the concordance's benchmarks; 1 is best."""

    model: str
    ranks: list[float]


class Concordance(Record, frozen=True):
    """Kendall's W over the models that have all of these benchmarks, those that move most first."""

    benchmarks: list[str]
    n: int
    value: float
    by_chance: float
    p_value: float
    movers: list[Mover]


class Proxy(Record, frozen=True):
    """How much of a score's rank variance is capability: the square of their correlation."""

    benchmark: str
    correlation: Figure
    share: Figure
    n: int
    reading: Literal["mostly", "possibly_mostly", "partly", "not_shown"]


class Capability(Record, frozen=True):
    """The capability score, and how far each benchmark merely repeats it.

    `components` counts the leading `eigenvalues` that exceed `eigenvalues_by_chance`, the 95th
    percentile for unrelated anchors. One means that a single composite is enough.
    """

    name: str
    method: Literal["pca", "mean", "single"]
    weights: dict[str, float]
    loadings: dict[str, float]
    variance_share: float
    eigenvalues: list[float]
    eigenvalues_by_chance: list[float]
    components: int
    proxies: list[Proxy]


class Contrast(Record, frozen=True):
    """The correlation of `shared` with `first`, minus that with `second`, on the same models."""

    shared: str
    first: str
    second: str
    n: int
    first_value: float
    second_value: float
    value: float
    low: float | None
    high: float | None
    reason: str | None = None


class OrganisationEffect(Record, frozen=True):
    """Whether organisations with two or more models differ, beyond what `controlling` explains.

    `residuals` is how many places each one's models rank above that expectation, on average.
    """

    benchmark: str
    controlling: list[str]
    n: int
    residuals: dict[str, float]
    p_value: float
    p_adjusted: float


class Subsets(Record, frozen=True):
    """What panels of one size would have shown: every subset if `exhaustive`, else a sample.

    `low` and `high` hold 95% of them, and `strong` is the share with a correlation of 0.5 or more
    in either direction.
    """

    size: int
    subsets: int
    exhaustive: bool
    low: float
    median: float
    high: float
    strong: float


class Expansion(Record, frozen=True):
    """The first panel's correlation, and the share of subsets of its size as far from the whole."""

    size: int
    value: float
    p_value: float
    beyond_noise: bool


class Funnel(Record, frozen=True):
    """One correlation against panel size.

    `models_needed` would show its sign four times in five, if its value is the truth.
    """

    x: str
    y: str
    n: int
    value: float
    sizes: list[Subsets]
    models_needed: int | None
    expansion: Expansion | None = None


class Need(Record, frozen=True):
    """How many models show a claim four times in five, if the true correlation is `truth`."""

    truth: float
    claim: str
    models: int


class Panel(Record, frozen=True):
    """Models by benchmarks. The overlap of each pair is the `n` of its correlation."""

    models: list[str]
    organisations: list[str | None]
    benchmarks: list[Benchmark]
    concordance: Concordance | None
    capability: Capability | None
    contrasts: list[Contrast]
    organisation_effects: list[OrganisationEffect]
    funnels: list[Funnel]
    needs: list[Need]
    simulated: bool = False
