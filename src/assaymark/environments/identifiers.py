"""Reading an identifier that an agent typed, where there is no record to look it up in."""

import re

from assaymark.environments.tools import Refused


def plain_id(prefix: str, text: str, refusal: str) -> str:
    """Spell one identifier as `Draw.id` does, or refuse the call with these words.

    Examples:
        >>> plain_id("ACC", " acc 48213", "Give one account.")
        'ACC-48213'
    """
    if not (digits := re.fullmatch(rf"\s*{prefix}\W*(\d+)\s*", text.upper())):
        raise Refused(refusal)
    return f"{prefix}-{digits[1]}"


def plain_iban(text: str) -> str:
    """Spell an account number as `Draw.iban` does, or refuse the call."""
    plain = "".join(text.split()).upper()
    if not (len(plain) >= 15 and plain.isalnum()):
        raise Refused("That is not a valid IBAN.")
    return plain
