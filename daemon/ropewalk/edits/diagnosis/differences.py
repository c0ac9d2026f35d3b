"""Naming the ways in which a quoted text differs from the one in the file."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, zip_longest

from rapidfuzz.distance import Indel, Levenshtein, Postfix, Prefix

from ropewalk.edits.diagnosis.folding import as_bytes, as_text, fold, is_stray_byte, reach
from ropewalk.edits.lines import describe
from ropewalk_buffers import LineSet, split_lines

_SHOWN = 60
_MOST_DETAILS = 4
_LOOK_ALIKES = "Look-alike characters"

_Difference = tuple[str, str]


def differences(quoted: str, found: str, first_row: int, *, whole_lines: bool) -> list[str]:
    """One sentence for each kind of difference, with its lines and an example."""
    yours, theirs = _split(quoted), _split(found)
    keys = [fold(line) for line in yours], [fold(line) for line in theirs]
    if "".join(keys[0]) == "".join(keys[1]) and [*filter(None, keys[0])] != [
        *filter(None, keys[1])
    ]:
        return ["Line breaks: the file breaks this text into lines at other places."]
    rows: dict[str, list[tuple[int, int]]] = {}
    details: dict[str, dict[str, None]] = {}
    for tag, mine, real in _compared(*keys):
        for i, j in zip_longest(range(mine.start, mine.stop), range(real.start, real.stop)):
            if i is None:
                named = [("A line left out", f"yours lacks {_shown(theirs[j].strip())}")]
            elif j is None:
                named = [("An extra line", f"the file lacks {_shown(yours[i].strip())}")]
            else:
                opens = i == 0 and not whole_lines
                named = [*_of_line(yours[i], theirs[j], same=tag == "equal", opens=opens)]
            row = first_row + (min(real.start, len(theirs) - 1) if j is None else j)
            for kind, detail in named:
                rows.setdefault(kind, []).append((row, row + 1))
                details.setdefault(kind, {})[detail] = None
    return [
        f"{kind} ({describe(LineSet().plus(rows[kind]), 4)}): "
        + "; ".join([*found_as][: _MOST_DETAILS if kind == _LOOK_ALIKES else 1])
        + "."
        for kind, found_as in details.items()
    ]


def counted_blanks(blanks: str) -> str:
    """Whitespace in words, such as "1 tab + 2 spaces"."""
    runs = [(len([*run]), "tab" if c == "\t" else "space") for c, run in groupby(blanks)]
    return " + ".join(f"{n} {name}{'s' * (n > 1)}" for n, name in runs[:4]) or "none"


def _split(text: str) -> list[str]:
    return [as_text(line) for line in split_lines(as_bytes(text))]


def _of_line(yours: str, theirs: str, *, same: bool, opens: bool) -> Iterator[_Difference]:
    """The differences between a quoted line and the file's.

    They are the `same` if equal once folded. A line that `opens` the quote may start mid-line.
    """
    if yours == theirs:
        return
    (lead, body, trail, ending), (indent, text, spaces, end) = _parts(yours), _parts(theirs)
    if ending and ending != end:
        names = {"\n": "LF", "\r\n": "CRLF", "": "no newline"}
        yield "Line endings", f"the file has {names[end]}, yours has {names[ending]}"
    if not same:
        yield "A changed line", _change(body, text)
        if Indel.normalized_similarity(body[:500], text[:500]) < 0.6:
            return
    if lead != indent and not (opens and indent.endswith(lead)):
        is_shifted = lead.endswith(indent) or indent.endswith(lead)
        swapped = not is_shifted and ("\t" in lead) != ("\t" in indent)
        swapped = swapped or ("\t" in lead + indent and lead.expandtabs(4) == indent.expandtabs(4))
        yield "Tabs or spaces" if swapped else "Indentation depth", _blanks(lead, indent)
    if trail != spaces and (ending or not spaces.startswith(trail)):
        yield "Trailing space", _blanks(trail, spaces)
    if same and body != text:
        yield from _within_line(body, text)
    elif not same and not (body + text).isascii():
        for _, mine, real in _compared(body[:500], text[:500]):
            one, other = body[mine], text[real]
            if fold(one) == fold(other) and not (one + other).isascii():
                yield from _within_line(one, other)


def _compared(yours: Sequence[str], theirs: Sequence[str]) -> Iterator[tuple[str, slice, slice]]:
    for step in Levenshtein.opcodes(yours, theirs):
        yield step.tag, slice(step.src_start, step.src_end), slice(step.dest_start, step.dest_end)


def _parts(line: str) -> tuple[str, str, str, str]:
    """Indentation, text, trailing space and ending."""
    bare = line[:-1].removesuffix("\r") if line.endswith("\n") else line
    text = bare.rstrip(" \t")
    body = text.lstrip(" \t")
    return text[: len(text) - len(body)], body, bare[len(text) :], line[len(bare) :]


def _within_line(yours: str, theirs: str) -> Iterator[_Difference]:
    for one, other, after in islice(_mismatches(yours, theirs), 8):
        if not (visible := (one + other).strip(" \t")):
            kind = "Tabs or spaces" if "\t" in one + other else "Spacing within a line"
            wider = "yours" if len(one) > len(other) else "the file"
            yield (
                kind,
                f"{wider} has more before {_shown(after)}",
            )
        elif visible == "\r":
            yield "Line endings", f"{'the file' if visible in other else 'yours'} has a CR"
        else:
            yield _LOOK_ALIKES, f"the file has {_points(other)}, yours has {_points(one)}"


def _mismatches(yours: str, theirs: str) -> Iterator[tuple[str, str, str]]:
    """For two texts that fold alike, each pair of differing parts and the text after."""
    while yours != theirs:
        shared = Prefix.similarity(yours, theirs)
        yours, theirs = yours[shared:], theirs[shared:]
        i, j = _dropped_by_folding(yours), _dropped_by_folding(theirs)
        if not i and not j:
            size = max(len(fold(yours[:1])), len(fold(theirs[:1])))
            i, j = reach(yours, size), reach(theirs, size)
            while i < len(yours) and unicodedata.combining(yours[i]):
                i += 1
            while j < len(theirs) and unicodedata.combining(theirs[j]):
                j += 1
        yield yours[:i], theirs[:j], theirs[j : j + 20]
        yours, theirs = yours[i:], theirs[j:]


def _dropped_by_folding(text: str) -> int:
    """The number of leading characters that folding drops, such as spaces."""
    return reach(text + ".", 1) - 1


def _change(yours: str, theirs: str) -> str:
    """Both versions from just before their first difference."""
    shared = Prefix.similarity(yours, theirs)
    after = max(Postfix.similarity(yours[shared:], theirs[shared:]) - 15, 0)
    start = shared - 15 if shared > 25 else 0
    one, other = (_shown(each[start : len(each) - after]) for each in (yours, theirs))
    return f"the file has {other}, yours has {one}"


def _blanks(yours: str, theirs: str) -> str:
    return f"the file has {counted_blanks(theirs)}, yours has {counted_blanks(yours)}"


def _points(text: str) -> str:
    def point(character: str) -> str:
        if is_stray_byte(character):
            return f"the byte {as_bytes(character).hex()}"
        return f"U+{ord(character):04X} {unicodedata.name(character, '')}".rstrip()

    return " + ".join(map(point, [*dict.fromkeys(text)][:3])) or "nothing"


def _shown(text: str) -> str:
    clipped = as_bytes(text[:_SHOWN]).decode(errors="backslashreplace")
    return f"`{clipped}{'...' * (len(text) > _SHOWN)}`" if text else "a blank line"
