"""Safe, wrapped text on a terminal."""

from typing import IO

from rich.console import Console
from rich.text import Text

from assaymark.text import printable

WIDTH = 80


class Screen:
    """Writes wrapped lines in which no text from the input can act as markup or as a control."""

    def __init__(self, stream: IO[str]) -> None:
        self._console = Console(file=stream, highlight=False)
        self.width = min(WIDTH, max(self._console.width, 40)) if stream.isatty() else WIDTH
        self.unicode = self._console.encoding.startswith("utf")

    def write(
        self, *parts: str | tuple[str, str], indent: int = 0, hang: int = 0, whole: bool = False
    ) -> None:
        """Write a paragraph from plain parts and (text, style) pairs; on one line, if `whole`."""
        styled = [(part, "") if isinstance(part, str) else part for part in parts]
        text = Text.assemble(*((self._safe(words), style) for words, style in styled))
        first, *lines = [text] if whole else text.wrap(self._console, self.width - indent)
        if lines:
            rest = text[len(first.plain) :]
            rest = rest[len(rest.plain) - len(rest.plain.lstrip()) :]
            lines = list(rest.wrap(self._console, self.width - indent - hang))
        lines.insert(0, first)
        for number, line in enumerate(lines):
            line.rstrip()
            margin = " " * (indent + hang * bool(number)) if line.plain else ""
            self._console.print(Text(margin) + line, soft_wrap=True)

    def heading(self, text: str, aside: str = "") -> None:
        """Start a section."""
        self.write()
        self.write((text, "bold underline"), (f" ({aside})" if aside else "", "dim"))

    def _safe(self, words: str) -> str:
        encoding = self._console.encoding
        return printable(words).encode(encoding, errors="backslashreplace").decode(encoding)
