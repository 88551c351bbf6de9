"""`assaymark verify`."""

import sys
from typing import Annotated

from cyclopts import Parameter

import assaymark
from assaymark.cli.output import DONE, GATE_FAILED
from assaymark.cli.progress import progress
from assaymark.text import clipped, counted

_SHOWN = 15


def verify(
    receipt: str,
    /,
    *,
    root: Annotated[str | None, Parameter(metavar="FOLDER")] = None,
    all: bool = False,
) -> int:
    """Recompute a receipt from its inputs. Exit with 1 if anything differs.

    Args:
        receipt: The file that --json wrote.
        root: The folder to which its input paths are relative. By default the current folder or,
            if they are not there, the receipt's own.
        all: Show every difference.
    """
    from assaymark.report.screen import Screen

    with progress() as report:
        found = assaymark.verify(receipt, root=root, progress=report)
    screen = Screen(sys.stdout)
    if not found:
        screen.write(
            ("Verified. ", "bold green"), "The inputs are unchanged and give this receipt."
        )
        return DONE
    changed = found[0].place.startswith("inputs")
    cause = (
        "The inputs have changed"
        if changed
        else "The inputs are unchanged, but give another receipt"
    )
    screen.write(("Not verified. ", "bold red"), f"{cause}: {counted(len(found), 'difference')}.")
    shown = found if all else found[:_SHOWN]
    for difference in shown:
        screen.write()
        screen.write((difference.place, "bold"), hang=4)
        for label, value in (("receipt ", difference.stored), ("inputs  ", difference.recomputed)):
            screen.write((label, "dim"), clipped(str(value), 400), indent=2, hang=8)
    if len(shown) < len(found):
        screen.write()
        screen.write(f"And {len(found) - len(shown):,} more; add --all to see them.")
    return GATE_FAILED
