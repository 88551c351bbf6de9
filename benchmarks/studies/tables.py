"""The results as Markdown, and their place in the manual."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from studies.base import OURS, TARGET, Results, Score
from studies.verdicts import Row

_FIGURES = ("Samples", "Worst", "Under 93%", "Mean", "Width", "No interval")


def markdown(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Write a table."""
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))


def _span(values: Iterable[float], form: str) -> str:
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(format(end, form) for end in (ordered[0], ordered[-1])))


def _answered(scores: dict[str, Score]) -> dict[str, Score]:
    return {name: score for name, score in scores.items() if score.answered}


def _worst(scores: dict[str, Score]) -> tuple[str, Score]:
    return min(_answered(scores).items(), key=lambda item: item[1].coverage)


def _figures(scores: dict[str, Score]) -> list[str]:
    given, (_, worst) = _answered(scores).values(), _worst(scores)
    lacking = np.mean([1 - score.answered / score.samples for score in scores.values()])
    return [
        _span((score.samples for score in scores.values()), ","),
        f"{100 * worst.coverage:.1f} ± {100 * worst.error:.1f}",
        f"{sum(score.coverage < TARGET for score in given)} of {len(given)}",
        f"{100 * np.mean([score.coverage for score in given]):.1f}",
        f"{np.mean([score.width for score in given]):.3f}",
        "" if not lacking else "<0.1%" if lacking < 0.001 else f"{lacking:.1%}",
    ]


def beside_peers(results: Results) -> str:
    """Give a row for each figure and method."""

    def rows() -> Iterator[list[str]]:
        for figure, methods in results.scores.items():
            if figure.beside_peers:
                yield [f"**{figure.name}**", *[""] * (len(_FIGURES) + 1)]
                for method, scores in methods.items():
                    yield [method, *_figures(scores), _worst(scores)[0]]

    return markdown(("Method", *_FIGURES, "Worst setting"), rows())


def others(results: Results, *, warned: bool) -> str:
    """Give a row for each figure that no peer offers: those that hold, or those that warn."""

    def rows() -> Iterator[list[str]]:
        for figure, methods in results.scores.items():
            if figure.beside_peers or bool(figure.warning) != warned:
                continue
            usual = [
                f"{100 * _worst(scores)[1].coverage:.1f}: {method}"
                for method, scores in methods.items()
                if method != OURS
            ]
            last = [_worst(methods[OURS])[0], figure.warning] if warned else ["; ".join(usual)]
            yield [figure.name, *_figures(methods[OURS]), *last]

    last = ("Worst setting", "Warning") if warned else ("Worst of a simpler method",)
    return markdown(("Figure", *_FIGURES, *last), rows())


def verdicts(rows: Iterable[Row]) -> str:
    """Give how often each verdict was reached, from the least to the most over its settings."""
    lines = (
        (verdict, truth, f"{len(settings[0]):,}", _span(map(np.mean, settings), ".1%"))
        for verdict, truth, settings in rows
    )
    return markdown(("Verdict", "The truth", "Samples", "Reached"), lines)


def filled(page: str, parts: dict[str, str]) -> str:
    """Put each part between the page's `<!-- NAME -->` and the next `<!-- end -->`."""
    for name, text in parts.items():
        place = re.search(rf"<!-- {name} -->(.*?)<!-- end -->", page, re.DOTALL)
        if place is None:
            raise ValueError(f"The page has no place marked <!-- {name} -->.")
        page = f"{page[: place.start(1)]}\n\n{text}\n\n{page[place.end(1) :]}"
    return page
