"""`assaymark completion`."""

from typing import Literal


def completion(shell: Literal["bash", "zsh", "fish", "powershell"], /) -> None:
    """Print a script that completes commands and options in a shell.

    For bash, add this to ~/.bashrc: `eval "$(assaymark completion bash)"`

    Args:
        shell: The shell to write it for.
    """
    from assaymark.cli import app

    print(app.generate_completion(shell=shell))
