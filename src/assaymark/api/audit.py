"""`audit`: results to a receipt."""

import os
from collections.abc import Callable, Iterable, Mapping

from msgspec.structs import replace

from assaymark.api.pipeline import make_receipt
from assaymark.api.requests import Card, Map, Names, Where, request
from assaymark.receipt.codes import CARD
from assaymark.receipt.types import Receipt
from assaymark.receipt.validity_types import Statement


def audit(
    *inputs: object,
    format: str | None = None,
    map: Map = (),
    bounds: Mapping[str, tuple[float, float]] | None = None,
    lower_is_better: Names = (),
    by: Names = (),
    where: Where | None = None,
    waive: Mapping[str, str] | None = None,
    claim: str | os.PathLike[str] | None = None,
    flawed: Iterable[str] | str | os.PathLike[str] = (),
    card: Card = None,
    progress: Callable[[str, int], None] | None = None,
) -> Receipt:
    """Say what the figures in a set of results are worth.

    Args:
        *inputs: Paths of files, folders or archives; pandas or Polars data frames; Arrow tables;
            or lists with one dictionary for each trial.
        format: The one reader to use: "run", "agentdojo", "inspect" or "table".
        map: The column for each role, as in `{"attack_succeeded": "not:resisted"}`.
        bounds: The lowest and highest possible value of a measure.
        lower_is_better: Measures for which less is better.
        by: Keys to split cells by, beyond the model, harness and attack.
        where: Keep only the trials that have this value, or one of these values, for each key.
        waive: The reason for accepting each of these findings.
        claim: A YAML file of claims to check.
        flawed: Tasks to leave out, or a file that lists them.
        card: What the files cannot tell, for the evidence card; or a YAML file of it.
        progress: Called with an input's path and the count of its files so far.

    Raises:
        InputError: An input or an option cannot be used. The message says where and why.

    Examples:
        >>> trials = [{"task": n, "attack_succeeded": False} for n in range(10)]
        >>> round(audit(trials).estimates[0].high, 3)
        0.308
    """
    asked = request(
        "audit",
        format=format,
        map=map,
        bounds=bounds,
        lower_is_better=lower_is_better,
        by=by,
        where=where,
        waive=waive,
        card=card,
    )
    if claim is not None:
        from assaymark.readers.statements import read_claims

        claims, supplied = read_claims(os.fspath(claim), CARD)
        asked = replace(asked, claims=[Statement(**c) for c in claims], card=supplied | asked.card)
    if isinstance(flawed, str | os.PathLike):
        from assaymark.readers.statements import read_task_list

        flawed = read_task_list(os.fspath(flawed))
    asked = replace(asked, flawed=sorted({str(task) for task in flawed}))
    return make_receipt(inputs, asked, progress)
