"""Buffers whose memory returns to the operating system when they are freed, and memory budgets."""

import mmap
import os
import re

MIB = 1 << 20
# The part of a budget that is reserved for Python, the modules and the input and output blocks.
INTERPRETER_MEMORY = 24 * MIB
MIN_BUDGET = 32 * MIB
HUGE_PAGE_SIZE = 2 * MIB
MIN_MAPPED_SIZE = 1 << 18  # a buffer of at least this many bytes is allocated with mmap


def allocate_zeros(size: int, dense: bool = True) -> memoryview:
    """Return a buffer of `size` zero bytes.

    A large buffer takes memory only for the pages that are touched. These are huge pages if
    `dense` is true, so pass False for a buffer of which little may be used.
    """
    if size < MIN_MAPPED_SIZE:
        return memoryview(bytearray(size))
    mapping = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
    advice = getattr(mmap, "MADV_HUGEPAGE" if dense else "MADV_NOHUGEPAGE", None)
    if advice is not None and os.path.exists("/sys/kernel/mm/transparent_hugepage"):
        mapping.madvise(advice)
    return memoryview(mapping)


def round_to_huge_pages(size: int) -> int:
    """Round `size` up to a multiple of HUGE_PAGE_SIZE, if it exceeds half of one.

    Linux aligns a mapping of such a size, so that all its pages can be huge.
    """
    return size + -size % HUGE_PAGE_SIZE if 2 * size > HUGE_PAGE_SIZE else size


def get_physical_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def compute_available_memory(budget: int) -> int:
    """Return the bytes that are available for tables, given a `budget` for the whole process."""
    if budget < MIN_BUDGET:
        raise ValueError(
            f"the memory budget must be at least {MIN_BUDGET // MIB}M, got {budget} bytes"
        )
    return min(budget, get_physical_memory()) - INTERPRETER_MEMORY


def parse_size(text: str) -> int:
    """Parse a size into bytes, as sort(1) does: kibibytes, or a number with b, K, M, G, T or %."""
    match = re.fullmatch(r"([0-9]{1,20})([bkmgt%]?)", text.lower())
    if not match:
        raise ValueError(f"{text!r} is not a size; write a whole number and b, K, M, G, T or %")
    number, unit = int(match[1]), match[2] or "k"
    if unit == "%":
        return get_physical_memory() * number // 100
    return number << 10 * "bkmgt".index(unit)
