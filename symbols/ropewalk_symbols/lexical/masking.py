"""Text with its comments and literals painted over, so that only code is left to scan."""

import re
from collections.abc import Iterator
from functools import cache

from ropewalk_buffers import split_lines
from ropewalk_symbols.language import Lexicon
from ropewalk_symbols.lexical.lines import trim_space
from ropewalk_symbols.lexical.patterns import OR_UNCLOSED

# A comment becomes COMMENT and then filler; a literal becomes quotes. Their newlines go too.
COMMENT, FILLER, LITERAL = b"\x01", b"\x02", b'"'

_REGEX = re.compile(rb"/(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*+\])++/")
_BEFORE_REGEX = re.compile(
    rb"(?:[(,=:\[!&|?{};*%~^]|=>|(?<!\+)\+|(?<![\w.$])"
    rb"(?:return|typeof|case|in|of|void|yield|else|when|if|unless|throw))\Z"
)
_COMMENT_EDGE = re.compile(rb"/\*|\*/")
_IN_TEMPLATE = re.compile(rb"\\.|`|\$\{", re.DOTALL)
_IN_HOLE = re.compile(rb"[{}]")
_TEMPLATE_HOLE = re.compile(rb"\\.|(\$\{)", re.DOTALL)
_FORMAT_HOLE = re.compile(rb"\{\{|(\{)")


@cache
def _tokens(lexicon: Lexicon, *, braces: bool, runs_on: bool) -> re.Pattern[bytes]:
    kinds = {
        "nested": r"/\*" * lexicon.nested_comment,
        "comment": lexicon.comment,
        "template": lexicon.template,
        "literal": lexicon.literal,
        "slash": "/" * lexicon.regex,
        "brace": "[{}]" * braces,
    }
    choices = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items() if pattern)
    choices = choices.replace(OR_UNCLOSED, "|(?s:.*))") if runs_on else choices
    starts = re.escape(lexicon.starts + "{}" * braces)
    # It skips to the next token itself, in two thirds of the time that `search` takes.
    skipped = f"[^{starts}]*+(?:(?s:.)[^{starts}]*+)*?"
    return re.compile(f"{skipped}(?:{choices})".encode() if starts else rb"(?!)")


def mask(text: bytes, lexicon: Lexicon) -> bytes:
    """`text` at its own length, with every comment and literal painted over."""
    return bytes(_mask(text, lexicon, runs_on=False))


def mask_if_closed(text: bytes, lexicon: Lexicon) -> bytes | None:
    """As `mask`; None if a comment or a literal is left open, which later text could close."""
    masked = _mask(text + b"\n", lexicon, runs_on=True)
    return bytes(masked) if masked.pop() == ord("\n") else None


def _mask(text: bytes, lexicon: Lexicon, *, runs_on: bool) -> bytearray:
    """With `runs_on`, whatever is left open is painted through the text's last byte."""
    masked = bytearray(text.replace(COMMENT, b"?").replace(FILLER, b"?"))
    in_code = _tokens(lexicon, braces=False, runs_on=runs_on)
    in_hole = _tokens(lexicon, braces=True, runs_on=runs_on) if lexicon.template else in_code
    # One entry for each brace that is open inside a template string: for a `${`, the offset at
    # which its template began; for any other brace, None.
    holes: list[int | None] = []
    position = 0
    while token := (in_hole if holes else in_code).match(text, position):
        kind = token.lastgroup or ""
        start, position = token.span(kind)
        if kind == "brace":
            if token[kind] == b"{":
                holes.append(None)
                continue
            if (resumed := holes.pop()) is None:
                continue
            kind, start = "template", resumed
        if kind == "template":
            position, closed = _template_end(text, position)
            if not closed:
                holes += [start] * (position < len(text))
                continue
        elif kind == "nested":
            position = _nested_end(text, position)
        elif kind == "slash":
            if not (found := _opens_regex(masked, start) and _REGEX.match(text, start)):
                continue
            position = found.end()
        if kind in ("comment", "nested"):
            masked[start:position] = COMMENT.ljust(position - start, FILLER)
        else:
            masked[start:position] = LITERAL * (position - start)
    if holes and runs_on:
        masked[-1:] = LITERAL
    return masked


def mask_around_holes(text: bytes, lexicon: Lexicon) -> bytes:
    """As `mask`, but the code that a string holds in braces is left, with all that is in it."""
    masked, formatted = bytearray(mask(text, lexicon)), re.compile(lexicon.formatted.encode())
    for start, end in [found.span() for found in re.finditer(LITERAL + b"+", masked)]:
        if lexicon.template and text.startswith(lexicon.template.encode(), start):
            opening = _TEMPLATE_HOLE
        elif formatted.search(text, max(start - 2, 0), start):
            opening = _FORMAT_HOLE
        else:
            continue
        depth, position = 0, start
        while mark := (_IN_HOLE if depth else opening).search(text, position, end):
            if depth:
                masked[position : mark.end()] = b" " * (mark.end() - position)
                depth += 1 if mark[0] == b"{" else -1
            elif mark[1]:
                depth = 1
            position = mark.end()
        if depth:  # a quote in the hole has ended the literal early
            masked[position:end] = b" " * (end - position)
    return bytes(masked)


def lines_outside_literals(text: bytes, lexicon: Lexicon) -> Iterator[tuple[bytes, bool]]:
    """Each line, and whether its indentation is layout rather than a part of a string's value."""
    masked, offset = mask(text, lexicon), 0
    for line in split_lines(text):
        yield line, not masked.endswith(LITERAL, 0, offset)
        offset += len(line)


def without_comments(masked: bytes) -> bytes:
    """Masked text with spaces for its comments."""
    return masked.replace(COMMENT, b" ").replace(FILLER, b" ")


def _opens_regex(masked: bytearray, offset: int) -> bool:
    before = without_comments(bytes(masked[max(offset - 200, 0) : offset]))
    end = trim_space(before, len(before))
    return not end or bool(_BEFORE_REGEX.search(before, max(end - 7, 0), end))


def _nested_end(text: bytes, position: int) -> int:
    depth = 1
    for edge in _COMMENT_EDGE.finditer(text, position):
        depth += 1 if edge[0] == b"/*" else -1
        if not depth:
            return edge.end()
    return len(text)


def _template_end(text: bytes, position: int) -> tuple[int, bool]:
    """Where a template's text stops, and whether that is its end rather than a hole."""
    for mark in _IN_TEMPLATE.finditer(text, position):
        if mark[0] in (b"`", b"${"):
            return mark.end(), mark[0] == b"`"
    return len(text), True
