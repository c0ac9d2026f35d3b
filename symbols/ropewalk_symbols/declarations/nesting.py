"""Nests findings by their ranges, which gives declarations with qualified names."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from itertools import accumulate
from operator import attrgetter

from ropewalk_buffers import Rope
from ropewalk_symbols.findings import ELEMENT, LOCAL, TYPES, Finding
from ropewalk_symbols.values import ByteRange, Declaration

_CODE = {"function", "method", "constructor", "getter", "setter", "property", LOCAL}
_DATA = {"variable", "constant"}
_AS_MEMBER = {"function": "method", "variable": "field"}


def nest(findings: list[Finding], rope: Rope, separator: str) -> list[Declaration]:
    """Declarations in document order, without local variables."""
    findings = sorted(findings, key=lambda f: (f.start, -f.end, f.kind == LOCAL, f.name_span))
    names: defaultdict[ByteRange, list[str]] = defaultdict(list)
    for finding in findings:
        if finding.kind not in (LOCAL, ELEMENT):
            names[finding.start, finding.end].append(finding.name)
    declarations = []
    around: list[tuple[Finding, str]] = []
    for finding in findings:
        span = finding.start, finding.end
        while around and (
            around[-1][0].end < finding.end
            or (finding.kind != LOCAL and _is_twin(around[-1][0], span))
        ):
            around.pop()
        parent, prefix = around[-1] if around else (None, "")
        kind, name = finding.kind, finding.name
        if kind == LOCAL:
            around.append((finding, prefix))
            continue
        if parent and parent.kind in _CODE and kind in (*_DATA, "prototype"):
            continue
        if finding.owner:
            prefix += finding.owner + separator
        around.append((finding, f"{prefix}{finding.scope or name}{separator}"))
        if kind == ELEMENT:
            continue
        if finding.owner or (parent and parent.kind in TYPES):
            kind = _AS_MEMBER.get(kind, kind)
        if kind == "method" and f".{prefix}".endswith(f".{name}.") and not finding.scope:
            kind = "constructor"
        grouping = finding.grouping
        if len(names[span]) > 1:
            if names[span].count(name) > 1:  # typedef struct a {} a;
                names[span].remove(name)
                continue
            grouping = grouping._replace(shared_with=tuple(n for n in names[span] if n != name))
        declarations.append(
            Declaration(
                name,
                prefix + name,
                kind,
                *span,
                finding.lead,
                *finding.name_span,
                rope.line_of(finding.start) + 1,
                rope.line_of(finding.end - 1) + 1,
                finding.scanned,
                finding.sure,
                grouping,
                prefix.count(separator),
            )
        )
    return declarations


def with_enclosing(some: list[Finding], findings: list[Finding]) -> list[Finding]:
    """`some` of the `findings`, and all that bear on their names. Both are sorted by start."""
    starts = [each.start for each in some]
    # Of those from each one on, the end that comes first.
    ends = [*accumulate((each.end for each in reversed(some)), min)][::-1]
    last = bisect_right(findings, starts[-1], key=attrgetter("start")) if some else 0
    return [
        f
        for f in findings[:last]
        if f.end >= ends[0] and f.end >= ends[bisect_left(starts, f.start)]
    ]


def _is_twin(other: Finding, span: ByteRange) -> bool:
    """Whether `other` has the very same text, so that it is a sibling and not a parent."""
    return (other.start, other.end) == span and other.kind != ELEMENT
