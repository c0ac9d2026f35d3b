"""Texts, positions in them and changes to them. Nothing here touches a file or knows LSP types."""

from ropewalk_buffers.change import Change, OverlapError, Splice, narrowed
from ropewalk_buffers.delta import Delta
from ropewalk_buffers.file_format import (
    BINARY,
    UTF8,
    FileFormat,
    canonical_encoding,
    decode,
    is_all_crlf,
    is_utf8,
)
from ropewalk_buffers.line_diff import count_lines, diff_lines, similarity, split_lines
from ropewalk_buffers.line_set import BEYOND, LineSet
from ropewalk_buffers.occurrences import find_lines, occurrences, word_offsets
from ropewalk_buffers.position_map import ByteRegion, LineRegion, PositionMap, compose
from ropewalk_buffers.positions import Positions, Unit
from ropewalk_buffers.rope import Rope
from ropewalk_buffers.snapshot import Snapshot

__all__ = [
    "BEYOND",
    "BINARY",
    "UTF8",
    "ByteRegion",
    "Change",
    "Delta",
    "FileFormat",
    "LineRegion",
    "LineSet",
    "OverlapError",
    "PositionMap",
    "Positions",
    "Rope",
    "Snapshot",
    "Splice",
    "Unit",
    "canonical_encoding",
    "compose",
    "count_lines",
    "decode",
    "diff_lines",
    "find_lines",
    "is_all_crlf",
    "is_utf8",
    "narrowed",
    "occurrences",
    "similarity",
    "split_lines",
    "word_offsets",
]
