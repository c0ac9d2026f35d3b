"""The limits on a text's size, and on the time and memory that reading it may take."""

import re

from ropewalk_buffers import Rope

SMALL_BYTES = 256 << 10  # a syntax check waits for the parse of a file up to this size
LARGEST_BYTES = 16 << 20  # a larger file is neither parsed nor scanned
MOST_CHECKED_BYTES = 2 << 20  # the most that a syntax check parses at once

TREE_MEMORY = 280 << 20  # for all the trees of a worker
BYTES_PER_NODE = 150
_PROCESS_MEMORY = 440 << 20  # for the pool's process and all its workers together
LEAST_WORKER_MEMORY = 240 << 20  # for all workers, however much the pool's process has

_JOB_SECONDS = 1.3
_TOKEN = re.compile(rb"\w+|[^\w\s]")


def job_seconds(size: int) -> float:
    """The CPU time after which a worker that reads a text of this size is ended."""
    return _JOB_SECONDS * max(min(size, LARGEST_BYTES) / (1 << 20), 1)


def worker_memory(own_memory: int, largest_text: int) -> int:
    """What all workers may hold, beside a pool's process of this size. A text needs many copies."""
    return max(_PROCESS_MEMORY - own_memory, LEAST_WORKER_MEMORY) + 20 * largest_text


def parse_seconds(size: int) -> float:
    """Many times what a parse needs, yet short enough to leave a job time for the scanner."""
    return min(0.15 + size * 5e-6, 0.6 * job_seconds(size))


def tree_memory(rope: Rope) -> int:
    """The memory that a large text's tree will take, estimated from samples."""
    samples = [rope.slice(start, start + 1024) for start in range(0, len(rope), len(rope) // 64)]
    tokens = sum(len(_TOKEN.findall(sample)) for sample in samples)
    return BYTES_PER_NODE * tokens * len(rope) // sum(map(len, samples))
