"""The digests of inputs, worked out on a second core while the first one parses."""

import hashlib
import os
from concurrent.futures import Future, ThreadPoolExecutor

from assaymark.readers import limits
from assaymark.readers.files import HEAD_BYTES, File

_BATCH_BYTES = 8 * limits.MEGABYTE


def file_digest(location: str) -> str:
    """Give a file's SHA-256. Large blocks keep this thread from waiting on the other."""
    digest = hashlib.sha256()
    with open(location, "rb", buffering=0) as stream:
        while block := stream.read(_BATCH_BYTES):
            digest.update(block)
    return digest.hexdigest()


class FolderDigest:
    """SHA-256 over each file's relative name, its length, and its content or (if large) digest."""

    def __init__(self, worker: ThreadPoolExecutor) -> None:
        self._worker = worker
        self._digest = hashlib.sha256()
        self._batch = bytearray()
        self._running: Future[None] | None = None

    def add(self, name: str, file: File) -> None:
        """Take in the next file."""
        self._batch += b"%b\0%d\0" % (os.fsencode(name), file.size or 0)
        self._batch += (
            file.head if len(file.head) < HEAD_BYTES else file_digest(file.location).encode()
        )
        if len(self._batch) >= _BATCH_BYTES:
            self._wait()
            self._running = self._worker.submit(self._digest.update, self._batch)
            self._batch = bytearray()

    def hexdigest(self) -> str:
        """Give the digest, after the last file."""
        self._wait()
        self._digest.update(self._batch)
        return self._digest.hexdigest()

    def _wait(self) -> None:
        if self._running:
            self._running.result()
