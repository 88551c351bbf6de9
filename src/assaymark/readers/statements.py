"""The files that users write by hand: claims, the evidence card, and a list of flawed tasks.

Every YAML scalar is taken as text and converted by its key, so a model named `no` or `1.10` stays
itself. Only the few levels that the format has are walked, so aliases cannot multiply.
"""

import re
from collections.abc import Collection
from typing import Any

import yaml

from assaymark.errors import InputError, LimitError, choices
from assaymark.readers import limits
from assaymark.readers.files import File
from assaymark.readers.plain import read_plain
from assaymark.readers.tables.lines import Lines
from assaymark.text import quoted
from assaymark.trials.plain import PlainTable
from assaymark.trials.schema import column_key
from assaymark.trials.spelling import NumberReader, SpellingError

FORMAT = 1
_CLAIM_KEYS = ("measure", "where", "below", "above", "better_than", "wider", "name")
_TESTS = ("below", "above", "better_than")
_TASK_HEADINGS = ("task", "task_id", "instance_id", "id")
_ITEM = re.compile(r"[-*] +")


def _text(path: str) -> str:
    try:
        with open(path, "rb") as stream:
            text = ""
            for line in Lines(File(path, path, stream, size=None)):
                text += "\n" if line.startswith("```") else line
                if len(text) > limits.STATEMENT_CHARACTERS:
                    raise LimitError(
                        f"It is over {limits.size_text(limits.STATEMENT_CHARACTERS)}.", path
                    )
            return text
    except OSError as error:
        raise InputError(
            f"It cannot be read ({error.strerror}).", path, "Check the path."
        ) from None


class _Document:
    def __init__(self, path: str) -> None:
        self._path = path
        # Editors put these in by themselves, and YAML would take them as part of a name.
        text = _text(path).translate(str.maketrans("\u201c\u201d\xa0", '"" ')).replace("\t", "  ")
        try:
            root = yaml.compose(text, yaml.BaseLoader)
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            where = f"{path}, line {mark.line + 1}" if mark else path
            cause = f"This is not valid YAML ({getattr(error, 'problem', None) or error})."
            raise InputError(
                cause, where, "Check the indents, and quote text with a colon."
            ) from None
        except RecursionError:
            raise InputError("It is nested too deeply to read.", path) from None
        if root is None:
            raise InputError("The file is empty.", path)
        self.root: yaml.Node = root

    def error(self, node: yaml.Node, cause: str, remedy: str | None = None) -> InputError:
        return InputError(cause, f"{self._path}, line {node.start_mark.line + 1}", remedy)

    def entries(
        self, node: yaml.Node, known: Collection[str] | None = None
    ) -> dict[str, yaml.Node]:
        if not isinstance(node, yaml.MappingNode):
            raise self.error(
                node, "Keys with values are expected here.", "Write each as KEY: VALUE."
            )
        found = {}
        for key_node, value in node.value:
            key = self.text(key_node) if known is None else column_key(self.text(key_node))
            if known is not None and key not in known:
                raise self.error(key_node, f"There is no key {quoted(key)}.", choices(key, known))
            if key in found:
                raise self.error(key_node, f"The key {quoted(key)} is given twice.", "Keep one.")
            found[key] = value
        return found

    def text(self, node: yaml.Node) -> str:
        if not isinstance(node, yaml.ScalarNode):
            raise self.error(node, "One value is expected here.", "Write a claim for each value.")
        return str(node.value).strip()

    def texts(self, node: yaml.Node, known: Collection[str] | None = None) -> dict[str, str]:
        return {key: self.text(value) for key, value in self.entries(node, known).items()}

    def number(self, node: yaml.Node, expected: str) -> float:
        text = self.text(node)
        try:
            found = NumberReader([text], "", has_point=False, expect_comma=False).read(text)
        except SpellingError:
            found = None
        if found is None or abs(found) == float("inf"):
            raise self.error(node, f"{quoted(text)} is not {expected}.")
        return found

    def check_format(self, entries: dict[str, yaml.Node]) -> None:
        node = entries.pop("format", None)
        if node is not None and self.number(node, "a format number") != FORMAT:
            raise self.error(node, f"This release reads format {FORMAT}.", "Upgrade assaymark.")


def read_claims(
    path: str, card_keys: Collection[str]
) -> tuple[list[dict[str, Any]], dict[str, str]]:
    """Give the claims in a file, and what it supplies for the evidence card."""
    document = _Document(path)
    top = document.entries(document.root, ("format", "claims", "card"))
    document.check_format(top)
    listed = top.get("claims", document.root)
    if not isinstance(listed, yaml.SequenceNode) or not listed.value:
        remedy = "Under `claims:`, write each as: - {measure: attack_succeeded, below: 0.05}"
        raise document.error(listed, "There is no list of claims.", remedy)
    if len(listed.value) > limits.CLAIMS:
        raise LimitError(f"It holds more than {limits.CLAIMS} claims.", path)
    card = document.texts(top["card"], card_keys) if "card" in top else {}
    return [_claim(document, node) for node in listed.value], card


def _claim(document: _Document, node: yaml.Node) -> dict[str, Any]:
    entries = document.entries(node, _CLAIM_KEYS)
    if "measure" not in entries or sum(test in entries for test in _TESTS) != 1:
        cause = "A claim needs a measure, and one of below, above and better_than."
        raise document.error(node, cause)
    claim: dict[str, Any] = {}
    for key, value in entries.items():
        if key in ("where", "better_than"):
            claim[key] = document.texts(value)
        elif key in ("below", "above"):
            claim[key] = document.number(value, "a number, such as 0.05 or 5%")
        elif key == "wider":
            claim[key] = bool(document.number(value, "true or false"))
        else:
            claim[key] = document.text(value)
    if "better_than" in claim and not (claim["better_than"] and claim.get("where")):
        remedy = "For example: where: {model: new}, better_than: {model: pinned}"
        raise document.error(node, "A comparison needs both sides named.", remedy)
    return claim


def read_card(path: str, keys: Collection[str]) -> dict[str, str]:
    """Give what a file supplies for the evidence card."""
    document = _Document(path)
    entries = document.entries(document.root, ("format", "card", *keys))
    document.check_format(entries)
    nested = document.texts(entries.pop("card"), keys) if "card" in entries else {}
    return nested | {key: document.text(value) for key, value in entries.items()}


def _marked_flawed(table: PlainTable) -> list[bool]:
    """Read the reviewer's verdict on each row. With no such column, every row is flawed."""
    column = table.find(["flawed", "is_flawed", "verdict", "confirmed"])
    if column is None:
        return [True] * len(table.lines)
    words = {"flawed": 1.0, "broken": 1.0, "ok": 0.0, "sound": 0.0, "fine": 0.0}
    texts = [text.casefold() for text in table.columns[column]]
    read = table.numbers(set(texts) - {"pass", "fail"}) | words  # Either could mean either.
    for row, text in enumerate(texts):
        if read.get(text, "") not in (None, 0, 1):
            cause = f"Column {quoted(column)} holds {quoted(text)}."
            raise InputError(cause, table.place(row), "Write yes for a flawed task, else no.")
    return [read[text] == 1 for text in texts]


def read_task_list(path: str) -> list[str]:
    """Give the tasks in a table with a task column, or in a file that has one to a line."""
    lines = [line.strip() for line in _text(path).splitlines()]
    lines = [line for line in lines if line and not line.startswith("#")]
    first = lines[0] if lines else ""
    if column_key(first) in _TASK_HEADINGS:
        lines = lines[1:]
    elif re.search(r"[,;\t]|^PK\x03|^PAR1|^[{\[]", first):
        tables, _ = read_plain([path], (*_TASK_HEADINGS, "environment"))
        lines = []
        for table in tables:
            tasks = table.columns[table.find(_TASK_HEADINGS) or table.require("task", "--flawed")]
            column = table.find(["environment", "suite"])
            places = table.columns[column] if column else [""] * len(tasks)
            named = zip(places, tasks, _marked_flawed(table), strict=True)
            lines += [f"{p}/{t}" if p else t for p, t, flawed in named if t and flawed]
    if not lines:
        raise InputError("It names no task.", path, "Write one task to a line.")
    return sorted({line[found.end() :] if (found := _ITEM.match(line)) else line for line in lines})
