"""The options that every command which reads results has."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from cyclopts import Group, Parameter

from assaymark.errors import InputError

READING = Group("Reading", sort_key=2)


@Parameter(name="*", group=READING)
@dataclass(kw_only=True)
class Reading:
    """How to read and split the results.

    Attributes:
        format: Use one reader only: agentdojo, inspect or table.
        map: Name the column for a role, as in task=question_id. Invert one with
            attack_succeeded=not:resisted. Add a measure with measure=COLUMN.
        bounds: The lowest and highest value that a measure can take.
        lower_is_better: A measure for which less is better.
        by: Split by this column too, besides model, harness and attack.
        where: Keep only these trials. Repeat a key to keep any of its values.
        waive: Accept a finding. The receipt shows the reason.
    """

    format: Annotated[str | None, Parameter(metavar="READER")] = None
    map: Annotated[list[str], Parameter(metavar="ROLE=COLUMN")] = field(default_factory=list)
    bounds: Annotated[list[str], Parameter(metavar="COLUMN=LOW:HIGH")] = field(default_factory=list)
    lower_is_better: Annotated[list[str], Parameter(metavar="COLUMN")] = field(default_factory=list)
    by: Annotated[list[str], Parameter(metavar="KEY")] = field(default_factory=list)
    where: Annotated[list[str], Parameter(metavar="KEY=VALUE")] = field(default_factory=list)
    waive: Annotated[list[str], Parameter(metavar="CODE=REASON")] = field(default_factory=list)

    def arguments(self) -> dict[str, Any]:
        """Give the options as the API takes them."""
        ranges = single(self.bounds, "--bounds", "COLUMN=LOW:HIGH")
        return {
            "format": self.format,
            "map": self.map,
            "bounds": {name: _range(name, text) for name, text in ranges.items()},
            "lower_is_better": self.lower_is_better,
            "by": self.by,
            "where": _pairs(self.where, "--where", "KEY=VALUE"),
            "waive": single(self.waive, "--waive", 'CODE="REASON"'),
        }


def _pairs(entries: Sequence[str], option: str, shape: str) -> dict[str, list[str]]:
    pairs: dict[str, list[str]] = {}
    for entry in entries:
        key, equals, value = entry.partition("=")
        if not equals or not key.strip():
            raise InputError("It has no = after a name.", f"{option} {entry}", f"Write {shape}.")
        pairs.setdefault(key.strip(), []).append(value.strip())
    return pairs


def single(entries: Sequence[str], option: str, shape: str) -> dict[str, str]:
    """Parse KEY=VALUE options in which a key has one value."""
    pairs = _pairs(entries, option, shape)
    for key, values in pairs.items():
        if len(set(values)) > 1:
            raise InputError("It is given twice.", f"{option} {key}", "Keep one.")
    return {key: values[0] for key, values in pairs.items()}


def _range(name: str, text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        where, remedy = f"--bounds {name}={text}", f"For example: --bounds {name}=0:100"
        raise InputError("The range is not two numbers, LOW:HIGH.", where, remedy) from None
    return low, high
