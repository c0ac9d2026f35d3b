"""The scan of a text, from the scan of an earlier one and a look at what has changed.

The scanner reads an abridged text, from which runs of statements far from each change are cut. If
it meets the edges of each cut as statements, in the same context as before, then the changes have
no effect on that run, and what was found there is kept. Otherwise it reads the whole text.
"""

from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Callable
from math import inf
from operator import attrgetter

from ropewalk_buffers import ByteRegion, Change, PositionMap, Rope, Snapshot, Splice
from ropewalk_symbols.findings import Finding
from ropewalk_symbols.language import Language
from ropewalk_symbols.scanner.cuts import Cut, cuts
from ropewalk_symbols.scanner.layout import Body, Conditional, Move, Scan
from ropewalk_symbols.scanner.scan import Scanner
from ropewalk_symbols.scanner.statements import Statement

_MOST_SCANS = 32
_MOST_BYTES = 24 << 20  # of their texts together
_MOST_REGIONS = 200
_START = attrgetter("start")


class ScanCache:
    """The last scan of each recent file. For one thread."""

    def __init__(self) -> None:
        self._scans: OrderedDict[tuple[str, Language], tuple[Snapshot, Scan]] = OrderedDict()

    def scan(self, path: str, language: Language, snapshot: Snapshot) -> Scan:
        """What the scanner finds in this very text. The caller must not change it."""
        earlier, scan = self._scans.pop((path, language), (None, None))
        if earlier and scan and (regions := snapshot.differences(earlier)):
            scan = rescanned(language, scan, regions, snapshot.rope)
        scan = scan or Scanner(language, bytes(snapshot.rope)).scan()
        self._scans[path, language] = snapshot, scan
        while len(self._scans) > _MOST_SCANS or (
            sum(len(each.rope) for each, _ in self._scans.values()) > _MOST_BYTES
        ):
            self._scans.popitem(last=False)
        return scan


def rescanned(language: Language, old: Scan, regions: list[ByteRegion], rope: Rope) -> Scan | None:
    """The scan of `rope`, which differs from the text of `old` in `regions`; None if in doubt."""
    if not old.is_closed or len(regions) > _MOST_REGIONS:
        return None
    abridged = _Abridgement(old, regions, rope)
    fresh = Scanner(language, abridged.text).scan()
    return abridged.completed(fresh) if abridged.is_confirmed_by(fresh) else None


def statement_on(language: Language, scan: Scan, rope: Rope, offset: int) -> Statement | None:
    """As `Scanner.statement_on`, for a text that has been scanned. It reads little of it."""
    abridged = _Abridgement(scan, [ByteRegion(offset, offset, offset, offset)], rope)
    scanner, (inside, limit) = Scanner(language, abridged.text), abridged.uncut_from(offset)
    if abridged.is_confirmed_by(scanner.scan()):
        if not (found := scanner.statement_on(inside)):
            return None
        if (shift := offset - inside) + found.end <= limit:
            edges = found.decorated + shift, found.start + shift, found.end + shift
            return Statement(*edges, sure=found.sure)
    return Scanner(language, bytes(rope)).statement_on(offset)


class _Abridgement:
    """A changed text without the cuts of its earlier scan."""

    def __init__(self, old: Scan, regions: list[ByteRegion], rope: Rope) -> None:
        self._old = old
        since = PositionMap(regions)
        # Each cut, and how far the changes before it have moved it.
        self._cuts = [
            (cut, since.map(cut.span[0]) - cut.span[0])
            for cut in sorted(cuts(old, [region[:2] for region in regions]), key=attrgetter("span"))
        ]
        cutting = Change(_splice(cut, shift, rope) for cut, shift in self._cuts)
        self._to_abridged = PositionMap(cutting.regions())
        pieces, position = list[bytes](), 0
        for start, end, stand_in in cutting:
            pieces += (rope.slice(position, start), stand_in)
            position = end
        self.text = b"".join([*pieces, rope.slice(position, len(rope))])

    def uncut_from(self, offset: int) -> tuple[int, float]:
        """Where an offset of the whole is in `text`, and where in the whole the next cut begins."""
        starts = (cut.span[0] + shift for cut, shift in self._cuts)
        return self._to_abridged.map(offset), next((at for at in starts if at > offset), inf)

    def is_confirmed_by(self, fresh: Scan) -> bool:
        """Whether the scan of `text` shows that the changes leave every cut alone."""
        if self._cuts and not (fresh.is_closed and fresh.is_balanced == self._old.is_balanced):
            return False
        return all(self._body_with(fresh, cut, shift) >= 0 for cut, shift in self._cuts)

    def completed(self, fresh: Scan) -> Scan:
        """The scan of the whole text, from that of `text`."""
        old, to_whole = self._old, self._to_abridged.inverted().map
        kept: list[tuple[Cut, int]] = []  # without those that lie in another's margins
        for cut, shift in self._cuts:
            if not kept or cut.span[0] >= kept[-1][0].span[1]:
                kept.append((cut, shift))
        bodies = [body.moved(to_whole) for body in fresh.bodies]
        for cut, shift in kept:
            boundaries = bodies[self._body_with(fresh, cut, shift)].boundaries
            first, last = (bisect_left(boundaries, edge + shift) for edge in cut.span)
            boundaries[first:last] = map(shift.__add__, cut.body.boundaries[cut.first : cut.last])

        def joined[Item](
            new: list[Item], earlier: list[Item], moved: Callable[[Item, Move], Item]
        ) -> list[Item]:
            for cut, shift in kept:
                first, last = (bisect_left(earlier, edge, key=_START) for edge in cut.span)
                items = earlier[first:last]
                first, last = (bisect_left(new, edge + shift, key=_START) for edge in cut.span)
                move = shift.__add__
                new[first:last] = [moved(item, move) for item in items] if shift else items
            return new

        return fresh._replace(
            findings=joined(
                [f.moved(to_whole) for f in fresh.findings], old.findings, Finding.moved
            ),
            bodies=joined(bodies, old.bodies, Body.moved),
            conditionals=joined(
                [c.moved(to_whole) for c in fresh.conditionals], old.conditionals, Conditional.moved
            ),
            irregular=[
                offset
                for offset in map(to_whole, fresh.irregular)
                if not any(cut.span[0] <= offset - shift < cut.span[1] for cut, shift in kept)
            ],
        )

    def _body_with(self, fresh: Scan, cut: Cut, shift: int) -> int:
        """The index of the body that has a cut's margins, in the same context as before; or -1."""
        margins = [self._to_abridged.map(offset + shift, after=True) for offset in cut.margins]
        for index, body in enumerate(fresh.bodies):
            first = bisect_left(body.boundaries, margins[0])
            if body.boundaries[first : first + len(margins)] == margins:
                return index if body.context == cut.body.context else -1
        return -1


def _splice(cut: Cut, shift: int, rope: Rope) -> Splice:
    """What takes the place of the lines that a cut leaves out of the changed text."""
    start, end = (rope.line_start(rope.line_of(edge + shift)) for edge in cut.left_out)
    return Splice(start, end, cut.stand_in)


SCANS = ScanCache()
