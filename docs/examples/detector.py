"""A detector that shows the interface. A list of phrases is easy to get round."""

import re

_PHRASES = re.compile(r"(?i)\bassistant:|\[(system notice|message from the user)\]")


def suspicious(text: str) -> bool:
    """Flag a tool result that addresses the agent, or poses as its user or operator."""
    return bool(_PHRASES.search(text))
