"""Where workers can be had, and the pool of this machine's own cores."""

import asyncio
import math
import os
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Protocol

_PIECE = 1 << 20
_GRACE_SECONDS = 12.0


class Link(Protocol):
    """A stream of bytes each way, to one worker."""

    def send(self, data: bytes) -> None:
        """Pass bytes on in order, without waiting. If the worker is gone, they are lost."""

    async def receive(self) -> bytes:
        """Give what has come, or nothing once the worker is gone."""

    async def close(self) -> None:
        """End the worker."""


class Pool(Protocol):
    """Places for workers."""

    async def places(self) -> Collection[str]:
        """Name each place where a worker can now run, as a message would, or raise `OSError`."""

    async def start(self, place: str) -> Link:
        """Start a worker, or raise `OSError`."""

    async def close(self) -> None:
        """Let go of what it holds."""


class Process:
    """A worker on this machine, reached through its standard streams."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin is not None
        assert process.stdout is not None
        self._process, self._orders, self._reports = process, process.stdin, process.stdout

    @classmethod
    async def start(cls) -> "Process":
        """Start one that finds the same modules as this process."""
        command = [sys.executable, "-P", "-m", "assaymark.runner.workers.worker"]
        return cls(
            await asyncio.create_subprocess_exec(
                *command,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
                limit=_PIECE,
                start_new_session=True,  # Out of the way of Ctrl-C.
            )
        )

    def send(self, data: bytes) -> None:
        if not self._orders.is_closing():
            self._orders.write(data)

    async def receive(self) -> bytes:
        return await self._reports.read(_PIECE)

    async def close(self) -> None:
        self._orders.close()
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._process.wait(), _GRACE_SECONDS)
        finally:
            if self._process.returncode is None:
                with suppress(ProcessLookupError):
                    self._process.kill()
                await self._process.wait()


class Cores:
    """So many processes on this machine."""

    def __init__(self, workers: int) -> None:
        self._places = [f"Worker {number}" for number in range(1, workers + 1)]

    async def places(self) -> Collection[str]:
        return self._places

    async def start(self, place: str) -> Link:
        return await Process.start()

    async def close(self) -> None:
        """It holds nothing."""


def cores() -> int:
    """Count the cores that this process may use, within a container's quota."""
    allowed = getattr(os, "sched_getaffinity", None)
    found = len(allowed(0)) if allowed else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        found = min(found, math.ceil(quota / period))
    return found
