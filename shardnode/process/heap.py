"""Keeping the memory of one batch for the next, where the C library would hand it back at once."""

from functools import cache


@cache
def keep_freed(size: int) -> None:
    """Let glibc keep up to twice `size` bytes (64 MiB at most) that have been freed.

    Otherwise each batch pays for fresh pages, tens of thousands in a large transfer. glibc adapts by
    itself to the largest block that it has seen freed, so one untouched block is enough. A program
    that has set its own thresholds keeps them, and other allocators ignore it.
    """
    bytes(size)
