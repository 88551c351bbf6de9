"""`assaymark init`."""

import shlex

from assaymark.cli.output import DONE
from assaymark.text import printable


def init(path: str = "plan.yaml", /) -> int:
    """Write a commented plan to start from.

    Args:
        path: Where. By default, plan.yaml.
    """
    from assaymark.api.starter import write_starter

    plan = printable(shlex.quote(write_starter(path)))
    print(f"Wrote {plan}. Name your model in it, or try it as it is:")
    print(f"  assaymark run {plan} --dry-run")
    print(f"  assaymark run {plan} --out runs/first")
    return DONE
