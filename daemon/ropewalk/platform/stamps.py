"""Telling from a file's status that it has not changed."""

import os

# File times move in ticks: of the kernel's timer, or on some disks of up to two seconds.
_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_100_000_000


def stamp(status: os.stat_result) -> tuple[int, ...]:
    """The parts of a file's status that a write changes."""
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def is_settled(status: os.stat_result, checked: int) -> bool:
    """Whether any write after the time `checked`, in nanoseconds, must change the stamp."""
    tick = _TICK_NS if status.st_ctime_ns % 10_000_000 else _COARSE_TICK_NS
    return checked - status.st_ctime_ns > tick
