"""Comments such as `// ... existing code ...` that stand where an edit removes code."""

import re
from collections.abc import Iterator, Sequence

from ropewalk.edits.file_state import FileState
from ropewalk.edits.lines import describe
from ropewalk.edits.slips.slip import NewText, Slip, quote, split_without_endings
from ropewalk_buffers import Delta, LineRegion, Rope

_LONGEST_LINE = 200
_MOST_WORDS = 14
# A comment of dots alone is also a usual stub, so it is blamed only for this many lost lines.
_FEWEST_LOST_TO_DOTS = 3
_MOST_SLIPS = 20

# A quick test: every elision holds one of these, in lower case.
_HINTS = (
    *(b"...", "…".encode(), b"rest of", b"remain", b"existing", b"unchanged", b"unmodified"),
    *(b"omitted", b"same", b"previous", b"original", b"other", b"no change", b"brevity", b"as is"),
    b"as before",
)
_OPENER = r"""//+|#+|\{?/\*+|<!--|--+|;+|%+|\{#|\(\*|^(?:rem|['"]) (?=\.{3} \w[^'"]*$)"""
_CLOSER = r"\*+/\}?|-->|#\}|\*\)"
_COMMENT = re.compile(rf"(?:^|(?<=[\s{{(\[;,]))(?:{_OPENER})\s*(.*?)\s*(?:(?:{_CLOSER}).*)?$")
_BRACKETED = re.compile(r"""(?:\[|\(|<|\"\"\")\s*(.*?)\s*(?:\]|\)|>|\"\"\")""")
_DOTS = re.compile(r"\.{3,}|…")
_CODE = (
    r"(?:code|file|content|contents|text|implementation|logic|body|class|module|script|document|"
    r"component|config|configuration|setup|markup|template|html|jsx|css|"
    r"(?:function|method|import|line|section|test|case|field|route|handler|style|rule|setting|"
    r"member|definition|helper|export|item|step|option|prop|key|endpoint|type)s?|"
    r"classes|properties|entries|dependencies)"
)
_AS_IT_WAS = (
    r"(?:(?:is |are |remains? |stays? |continues? |kept |left )?(?:exactly )?"
    r"(?:unchanged|unmodified|the same|same|as before|as is|omitted)"
    r"(?: as before| as above| for brevity| here| below| above)?)"
)
_EARLIER = r"(?:existing|previous|original|remaining|other|unchanged)"
_LEAD = r"(?:(?:keep|all|the|your) ){0,3}"
# Without dots, only a comment that says nothing else is taken for an elision.
_SAYS_ONLY_ELIDED = re.compile(
    rf"{_LEAD}(?:rest|remainder) of (?:\w+ ){{0,3}}{_CODE}(?: {_AS_IT_WAS}|(?: go| goes)? here)?"
    rf"|{_LEAD}(?:rest|remainder|everything (?:else|below|above))"
    rf"(?: of(?: \w+){{1,4}})? {_AS_IT_WAS}"
    rf"|{_LEAD}{_EARLIER} (?:\w+ ){{0,3}}{_CODE}(?: {_AS_IT_WAS}|(?: go| goes)? here| remains?)"
    rf"|{_LEAD}(?:existing|unchanged|previous|remaining) (?:code|implementation|content|logic)"
    rf"|keep (?:the |all )?existing (?:\w+ ){{0,2}}{_CODE}"
    rf"|(?:\w+ ){{0,3}}{_CODE} {_AS_IT_WAS}"
    r"|(?:\w+ ){0,4}(?:omitted|truncated|removed) for brevity"
    r"|unchanged|same as before|no changes? (?:here|below|above|to the rest(?: of the \w+)?)"
)
_SAYS_ELIDED = re.compile(
    rf"\b(?:{_EARLIER}|rest|remainder|unmodified|omitted|same|brevity|no changes?"
    r"|as (?:before|they are))\b"
)
_NAMES_CODE = re.compile(rf"(?:\w+ ){{0,2}}{_CODE}(?: here)?")
# Code that a remark names, as in `f() and g() unchanged`.
_FUNCTION_NAME = re.compile(r"(?<![\w.])\w+\(\)(?=[, ]|$)")
_QUOTED_NAME = re.compile(r"`(\w+)`")
# A whole statement, then a comment.
_REMARK_ON_CODE = re.compile(rb"(?!\s*pass\b)[^#{]*?\w[^#{]*?[\w;)\]\"']\s+(?:#|//|/\*|--)")
_WORD_BYTE = re.compile(rb"\w")


def find_elisions(
    file: FileState, new_texts: Sequence[NewText], delta: Delta, *, is_overwrite: bool
) -> list[Slip]:
    """The new elision comments in those parts of a change that remove code."""
    # An overwrite's hunks are usually much shorter than its text.
    if not is_overwrite and not any(_has_hint(new.text) for new in new_texts):
        return []
    slips: list[Slip] = []
    for a, b, c, d in _joined_hunks(delta):
        if a == b or not _has_hint(added := delta.new.lines(c, d)):
            continue
        removed = delta.old.lines(a, b)
        new_lines = split_without_endings(added)
        old, new = (set(map(bytes.strip, x)) for x in (split_without_endings(removed), new_lines))
        lost, gained = sum(map(_is_code, old - new)), sum(map(_is_code, new - old))
        for row, line in enumerate(new_lines if lost else (), c):
            if line.strip() in old or (words := _elision_words(line)) is None:
                continue
            if lost <= gained and _is_remark_on_code(line):
                continue
            if not words and (
                lost < _FEWEST_LOST_TO_DOTS or (not is_overwrite and _is_stub(delta.new, row))
            ):
                continue
            message = (
                f"The new text has the placeholder {quote(line)} where it removes {file.name} "
                f"{describe([(a, b)])}. Ropewalk does not fill in placeholders, so that code would "
                "be lost. Write it out, or replace only the lines that change:"
            )
            slips.append(Slip(file, message, removed + added, [(a, min(b, a + 40))]))
            break
        if len(slips) == _MOST_SLIPS:
            break
    return slips


def _has_hint(text: bytes) -> bool:
    return any(map(text.lower().__contains__, _HINTS))


def _joined_hunks(delta: Delta) -> Iterator[LineRegion]:
    """The hunks, joined where only blank lines or brackets lie between: those match by chance."""
    joined = delta.hunks[0]
    for hunk in delta.hunks[1:]:
        between = joined.old_end, hunk.old_start
        if between[1] - between[0] <= 6 and not _WORD_BYTE.search(delta.old.lines(*between)):
            joined = LineRegion(joined.old_start, hunk.old_end, joined.new_start, hunk.new_end)
        else:
            yield joined
            joined = hunk
    yield joined


def _is_code(line: bytes) -> bool:
    return bool(_WORD_BYTE.search(line)) and not line.startswith((b"//", b"# ", b"/*"))


def _elision_words(line: bytes) -> list[str] | None:
    """The words of a line's elision: none for dots alone, and None if it has no elision."""
    if len(line) > _LONGEST_LINE or not _has_hint(line):
        return None
    text = line.decode(errors="replace").strip().lower()
    marked = _COMMENT.search(text) or _BRACKETED.fullmatch(text)
    remark = marked[1] if marked else text
    named = _FUNCTION_NAME.sub("function", _QUOTED_NAME.sub(r"\1", remark)) if marked else remark
    bare = _DOTS.sub(" ", named).strip(" ()[]<>")
    if re.search(r"""[=;{}"`]|\w\(""", bare):  # code that was commented out, or a spread
        return None
    words = re.findall(r"\w+", bare)
    phrase = " ".join(words)
    opens, closes = bool(_DOTS.match(remark)), remark.endswith(("...", "…"))
    if not words:
        stands_alone = marked and marked.re is _COMMENT and marked.start() == 0
        return [] if opens and not bare and stands_alone else None
    if not marked:  # prose or data, which has no comments; `...rest` is a spread
        is_elision = bool(re.match(r"(?:\.{3}|…) ", text) and _SAYS_ELIDED.search(phrase))
        is_elision &= closes or bool(_SAYS_ONLY_ELIDED.fullmatch(phrase))
    elif marked.re is _BRACKETED and len(words) == 1:  # `[...rest]` and `(...other)` are spreads
        is_elision = phrase in ("unchanged", "omitted") and opens == closes
    else:
        is_elision = bool(
            _SAYS_ONLY_ELIDED.fullmatch(phrase)
            or (opens and (closes or _SAYS_ELIDED.search(phrase) or _NAMES_CODE.fullmatch(phrase)))
            or (closes and re.match(rf"{_LEAD}(?:{_EARLIER}|rest of)\b", phrase))
        )
    return words if is_elision and len(words) <= _MOST_WORDS else None


def _is_remark_on_code(line: bytes) -> bool:
    """Whether a comment describes the statement before it: `tail = s[1:]  # rest of the line`."""
    is_code = _is_code(line.strip()) and _REMARK_ON_CODE.match(line)
    return bool(is_code) and not _DOTS.search(line.decode(errors="replace"))


def _is_stub(rope: Rope, row: int) -> bool:
    """Whether a line is all that its block holds, as in a function that is to be written later."""
    above, line, below = (rope.lines(max(at, 0), at + 1) for at in (row - 1, row, row + 1))
    return max(_indent(above), _indent(below)) < _indent(line)


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip(b" \t"))
