"""The O*NET task statements that each built-in workflow exercises, as a model labelled them.

`workflows.csv` is a mapping like any that `scope` reads, with an environment as the benchmark. It
holds only O*NET's codes and task ids, and never claims a whole occupation.
"""

import csv
import hashlib
from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Link(NamedTuple):
    """One row: a workflow of the environment `benchmark`, and one task of one occupation."""

    benchmark: str
    workflow: str
    occupation: str
    task_id: str
    made_by: str


@cache
def links() -> tuple[Link, ...]:
    """Read the mapping."""
    text = files(__package__).joinpath("workflows.csv").read_text(encoding="utf-8")
    return tuple(Link(**row) for row in csv.DictReader(text.splitlines()))


def digest() -> str:
    """Name the mapping's content, so that a receipt shows when it has changed."""
    return hashlib.sha256("\n".join(map(",".join, links())).encode()).hexdigest()[:12]


def occupations_of(environment: str, workflow: str) -> list[str]:
    """Give a workflow's occupation codes. One that is not built in has none."""
    own = (one for one in links() if (one.benchmark, one.workflow) == (environment, workflow))
    return sorted({link.occupation for link in own})
