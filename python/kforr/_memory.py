"""Refusal of sizes that cannot fit, before anything is allocated."""

import functools
import os
import sys


@functools.cache
def memory_limit() -> int:
    """The bytes of physical memory, or the container's limit where that is lower."""
    if sys.platform == "win32":
        return sys.maxsize  # Windows does not overcommit: too large an allocation fails at once
    limit = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    try:
        with open("/sys/fs/cgroup/memory.max", "rb") as file:
            return min(limit, int(file.read()))
    except (OSError, ValueError):
        return limit


def require_memory(n_bytes: float, what: str, way_out: str) -> None:
    """Raise ValueError if `what`, which takes `n_bytes`, is larger than this machine's memory."""
    if n_bytes > memory_limit():
        raise ValueError(
            f"{what} would need {n_bytes / 2**30:,.1f} GiB of memory, and there is "
            f"{memory_limit() / 2**30:,.1f} GiB: {way_out}"
        )
