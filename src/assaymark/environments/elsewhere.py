"""Checking that an environment comes out the same in another process, as a resumed run needs."""

import os
import subprocess
import sys

from assaymark.environments import catalogue
from assaymark.environments.shape import digest


def same_elsewhere(name: str) -> bool:
    """Compare digests with processes that order sets otherwise, and start at another moment."""
    here = digest(catalogue.load(name))
    for seed in ("1", "2"):
        command = [sys.executable, "-P", "-m", __name__, name]
        environment = os.environ | {"PYTHONHASHSEED": seed}
        found = subprocess.run(
            command, env=environment, capture_output=True, text=True, errors="replace"
        )
        if here not in found.stdout:
            return False
    return True


if __name__ == "__main__":
    print(digest(catalogue.load(sys.argv[1])))
