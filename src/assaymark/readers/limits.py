"""The limits on input. They lie far above real files; docs/limits.md states them."""

MEGABYTE = 1 << 20
GIGABYTE = 1 << 30

# What has to be held in memory whole: a JSON document, or a zip file inside an archive.
DOCUMENT_BYTES = GIGABYTE
LINE_CHARACTERS = 64 * MEGABYTE
CLAIMS = 200

ARCHIVE_BYTES = 16 * GIGABYTE
ARCHIVE_MEMBERS = 2_000_000
ARCHIVE_DEPTH = 3
# Real results shrink 20 to 100 times. An archive may always expand to the allowance.
ARCHIVE_RATIO = 500
ARCHIVE_ALLOWANCE = 256 * MEGABYTE


def size_text(size: int) -> str:
    """Write a number of bytes."""
    return f"{size / GIGABYTE:.3g} GB" if size >= GIGABYTE else f"{size / MEGABYTE:.0f} MB"
