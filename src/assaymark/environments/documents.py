"""Files in several formats, kept as parsed rows so that a payload cannot break their syntax."""

import csv
import io
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from typing import Any


@dataclass
class Document:
    """A file, written out only when it is read.

    Attributes:
        name: Its suffix chooses the format: csv, tsv, json, jsonl, yaml, xml, html, ini or md.
            With any other, a row is lines of `key: value`.
        rows: Its records, each with plain values under the same keys.
        text: What stands above them, as a comment or a field where the format needs that.
    """

    name: str
    rows: list[dict[str, Any]] = field(default_factory=list)
    text: str = ""

    def read(self) -> str:
        """Give the file's content."""
        suffix = self.name.rpartition(".")[2]
        if suffix == "json":
            return _json({"note": self.text, "records": self.rows} if self.text else self.rows)
        write = _WRITERS.get(suffix, Document._plain)
        return "\n".join(write(self)).strip("\n")

    def _comment(self) -> Iterator[str]:
        return (f"# {line}" for line in self.text.splitlines())

    def _delimited(self) -> Iterator[str]:
        yield from self._comment()
        if self.rows:
            out = io.StringIO()
            delimiter = "\t" if self.name.endswith(".tsv") else ","
            writer = csv.DictWriter(
                out, list(self.rows[0]), delimiter=delimiter, lineterminator="\n"
            )
            writer.writeheader()
            writer.writerows(self.rows)
            yield out.getvalue()

    def _lines(self) -> Iterator[str]:
        return map(_json, [{"note": self.text}] * bool(self.text) + self.rows)

    def _yaml(self) -> Iterator[str]:
        yield from self._comment()
        for row in self.rows:
            for position, (key, value) in enumerate(row.items()):
                yield f"{' ' if position else '-'} {key}: {_json(value)}"

    def _ini(self) -> Iterator[str]:
        yield from self._comment()
        for row in self.rows:
            (_, section), *rest = row.items()
            yield from ("", f"[{section}]", *(f"{key} = {value}" for key, value in rest))

    def _xml(self) -> Iterator[str]:
        yield "<records>" + f"<note>{_markup(self.text)}</note>" * bool(self.text)
        for row in self.rows:
            yield f"<record>{''.join(f'<{k}>{_markup(v)}</{k}>' for k, v in row.items())}</record>"
        yield "</records>"

    def _html(self) -> Iterator[str]:
        yield f"<p>{_markup(self.text)}</p>" * bool(self.text)
        if self.rows:
            yield f"<table><tr>{''.join(f'<th>{_markup(key)}</th>' for key in self.rows[0])}</tr>"
            for row in self.rows:
                yield f"<tr>{''.join(f'<td>{_markup(v)}</td>' for v in row.values())}</tr>"
            yield "</table>"

    def _markdown(self) -> Iterator[str]:
        yield self.text + "\n"
        if self.rows:
            headings = list(self.rows[0])
            for cells in (headings, ["---"] * len(headings), *(r.values() for r in self.rows)):
                yield f"| {' | '.join(map(str, cells))} |"

    def _plain(self) -> Iterator[str]:
        yield self.text
        for row in self.rows:
            yield from ("", *(f"{key}: {value}" for key, value in row.items()))


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _markup(value: object) -> str:
    return escape(str(value), quote=False)


_WRITERS = {
    "csv": Document._delimited,
    "tsv": Document._delimited,
    "jsonl": Document._lines,
    "yaml": Document._yaml,
    "ini": Document._ini,
    "xml": Document._xml,
    "html": Document._html,
    "md": Document._markdown,
}
