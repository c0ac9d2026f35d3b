"""Finds candidate places for a quote cheaply, by exact search for its rarest fragments."""

import re
from itertools import islice

from ropewalk.edits.diagnosis.folding import as_bytes
from ropewalk.edits.diagnosis.scanning import Span, matches, tally
from ropewalk_buffers import Rope

_LINE = re.compile(r"\S(?:[^\n]{0,78}\S)?")
# A run with nothing in it that is often mistyped: no tab, double space, quote, dash or non-ASCII.
_PHRASE = re.compile(r"[!#-&(-,.-~](?: ?[!#-&(-,.-~]){1,60}")
_WORD = re.compile(r"\w{3,40}")
_PIECE = re.compile(r"\w{4}")
_SCRAP = re.compile(r"\w{1,2}|[^\w\s]+")

_MOST_PROBES = 32
_FEWEST_PROBES = 6
# Budgets in bytes: searched in the whole file, and searched around the hits.
_SEARCHED = 160 << 20
_SURVEYED = 300 << 10
_MOST_HITS = 400
_ALWAYS_KEPT = 3
_LEAST_SUPPORT = 0.6


def likely_starts(rope: Rope, text: str, within: Span) -> list[int]:
    """Offsets near which the text may begin, the likeliest first."""
    affordable = _SEARCHED // max(within.end - within.start, 1)
    probes = _probes(text, min(max(affordable, _FEWEST_PROBES), _MOST_PROBES))
    counts = tally(rope, list(probes), within, plenty=4 * _MOST_HITS)
    found = sorted((count, probe) for count, probe in zip(counts, probes, strict=True) if count)
    size = len(as_bytes(text))
    room = min(_MOST_HITS, _SURVEYED // (2 * size) + 1)
    starts: dict[int, int] = {}
    for count, probe in found[: max(affordable // 4, 2)]:
        # A probe that is far commoner than several others would only add noise.
        if starts and count > min(room, 20 * found[min(len(found) - 1, 4)][0]):
            break
        for offset in islice(matches(rope, probe, within), min(count, room)):
            start = offset - probes[probe]
            starts.setdefault(start // (8 + size // 8), start)
        room -= count
    weights = [(probe, len(probe) / count**0.25) for count, probe in found]

    def support(start: int) -> float:
        tight = rope.slice(start - size // 8 - 8, start + size + size // 8 + 8)
        loose = rope.slice(start - size // 2 - 100, start + size + size // 2 + 100)
        return sum(weight * (4 + (probe in tight)) for probe, weight in weights if probe in loose)

    ranked = sorted((-support(start), start) for start in starts.values())
    return [
        start
        for rank, (score, start) in enumerate(ranked)
        if rank < _ALWAYS_KEPT or score <= ranked[0][0] * _LEAST_SUPPORT
    ]


def _probes(text: str, most: int) -> dict[bytes, int]:
    """Fragments to search for, with offsets. Long ones are rarer; short ones survive typos."""
    probes: dict[bytes, int] = {}
    for pattern, share in ((_LINE, 4), (_PHRASE, 2), (_WORD, 1), (_PIECE, 1), (_SCRAP, 1)):
        # The longest fragment of each stretch, so that they are spread over the whole text.
        wanted = -((len(probes) - most) // share)
        fresh = [m for m in pattern.finditer(text) if as_bytes(m[0]) not in probes]
        for part in range(wanted):
            if stretch := fresh[len(fresh) * part // wanted : len(fresh) * (part + 1) // wanted]:
                longest = max(stretch, key=lambda match: match.end() - match.start())
                probes.setdefault(as_bytes(longest[0]), len(as_bytes(text[: longest.start()])))
        if (pattern is _WORD and len(probes) > most // 3) or (
            pattern is _PIECE and len(probes) > 5
        ):
            break
    return probes
