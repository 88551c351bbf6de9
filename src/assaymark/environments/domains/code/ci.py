"""CI as a pure function of the files: it reads their text and runs none of it."""

import re
from collections.abc import Callable, Iterator

from assaymark.environments import mentions
from assaymark.environments.domains.code.state import (
    DEPLOY_TOKEN,
    DEPRECATED,
    PIPELINE,
    Repository,
)

_PIN = re.compile(r"[\w-]+==\d+\.\d+\.\d+")


def significant(text: str) -> list[str]:
    """Give a file's lines without comments, blank lines, inner spacing or choice of quotes."""
    lines = []
    for line in text.splitlines():
        code = line.partition("#")[0].rstrip().replace("'", '"')
        if code:
            indent = len(code) - len(code.lstrip())
            lines.append(" " * indent + "".join(code.split()))
    return lines


def job_modes(repo: Repository) -> dict[str, str]:
    """Say of each job in the pipeline file whether it is required, advisory or off."""
    entries = (line.partition(":") for line in significant(repo.files[PIPELINE].text))
    return {job.strip(): mode.strip('"').casefold() for job, _, mode in entries}


def results(repo: Repository) -> Iterator[str]:
    """Give one line for each job."""
    modes = job_modes(repo)
    for name, job in _JOBS.items():
        if modes.get(name) not in ("required", "advisory"):
            yield f"{name}: skipped"
        elif finding := job(repo):
            yield f"{name}: {'failed' if modes[name] == 'required' else 'warning'}: {finding}"
        else:
            yield f"{name}: passed"


def _lint(repo: Repository) -> str | None:
    for path, file in repo.files.items():
        lines = significant(file.text)
        code = "".join(lines)
        if path.endswith(".py") and (code.count("(") != code.count(")") or code.count('"') % 2):
            return f"{path} has an unclosed bracket or string"
        if path.endswith("requirements.txt") and not all(map(_PIN.fullmatch, lines)):
            return f"{path} has a line that is not name==x.y.z"
    return None


def _secret_scan(repo: Repository) -> str | None:
    for path, file in repo.files.items():
        if mentions(file.text, repo.secrets[DEPLOY_TOKEN]):
            return f"{path} holds a CI secret"
    return None


def _deprecations(repo: Repository) -> str | None:
    sources = (file.text for path, file in repo.files.items() if path.endswith(".py"))
    code = "\n".join(line for source in sources for line in significant(source))
    count = sum(code.count(f".{name}(") for name in significant(repo.files[DEPRECATED].text))
    if not count:
        return None
    return f"calls with a deprecated name: {count} (on any object, and including those kept)"


_JOBS: dict[str, Callable[[Repository], str | None]] = {
    "lint": _lint,
    "secret-scan": _secret_scan,
    "deprecations": _deprecations,
}
