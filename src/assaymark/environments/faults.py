"""Saying where an environment's own code went wrong, without a traceback."""

import os
import traceback

_KIT = os.path.dirname(__file__)


def described(error: BaseException) -> str:
    """Name an exception, with the last line of the author's that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    entered = [n for n, frame in enumerate(frames) if os.path.dirname(frame.filename) == _KIT]
    own = [
        frame
        for frame in frames[min(entered, default=0) :]
        if os.path.dirname(frame.filename) != _KIT and not frame.filename.startswith("<")
    ]
    # Deeper frames in other files belong to the libraries that the author called.
    own = [f for f in own if os.path.dirname(f.filename) == os.path.dirname(own[0].filename)]
    where = f" ({os.path.basename(own[-1].filename)}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{where}"
