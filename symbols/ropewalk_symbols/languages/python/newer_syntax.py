"""Python 3.15's syntax, put in a form that the compiler of 3.14 can judge."""

import tokenize
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from tokenize import TokenInfo

_IGNORED = frozenset(
    {tokenize.COMMENT, tokenize.NL, tokenize.FSTRING_MIDDLE, tokenize.TSTRING_MIDDLE}
)
_NO_LAZY_IMPORTS = frozenset({"def", "async", "class", "try"})
_CONTINUATIONS = frozenset({"elif", "else", "except", "finally"})
_BLOCKS = frozenset({"if", "for", "while", "with", "case"})
_ITEM_ENDS = frozenset({"for", ",", ":", ":="})
_LOOSE_OPERATORS = frozenset(
    {"if", "or", "and", "not", "in", "is", "<", ">", "<=", ">=", "==", "!="}
)
_OPERAND_ENDS = {
    "(*": _ITEM_ENDS,
    "{**": _ITEM_ENDS,
    "[*": _ITEM_ENDS | _LOOSE_OPERATORS,
    "{*": _ITEM_ENDS | _LOOSE_OPERATORS,
}
_BEFORE_PATTERN = frozenset({"case", "(", "[", "{", ",", ":", "=", "|"})
_AS_ASCII = bytes(range(128)) + b"x" * 128  # so that a token's column counts bytes


def in_older_syntax(text: bytes) -> bytes:
    """The text at its own length, with plain constructs for the newer ones that it uses rightly."""
    lines = [bytearray(line) for line in text.splitlines(keepends=True)]
    tokens = _tokens(lines)
    for token, plain in (*_lazy_imports(tokens), *_unpackings(tokens), *_signs(tokens)):
        row, column = token.start
        lines[row - 1][column : token.end[1]] = plain.ljust(len(token.string))
    return b"".join(lines)


def _tokens(lines: list[bytearray]) -> list[TokenInfo]:
    """The tokens up to the first error, but for comments, f-strings' text and inner line breaks."""
    plain = (line.translate(_AS_ASCII).decode().rstrip("\r\n") + "\n" for line in lines)
    tokens: list[TokenInfo] = []
    with suppress(tokenize.TokenError, SyntaxError):
        tokens.extend(t for t in tokenize.generate_tokens(plain.__next__) if t.type not in _IGNORED)
    return tokens


def _lazy_imports(tokens: list[TokenInfo]) -> Iterator[tuple[TokenInfo, bytes]]:
    """`lazy import a`, which becomes `0; import a`."""
    keywords = [""]  # for each level of indentation, the first word of its latest statement
    before = "\n"
    for index, token in enumerate(tokens):
        if token.type == tokenize.INDENT:
            keywords.append("")
        elif token.type == tokenize.DEDENT:
            keywords.pop()
        else:
            if before == "\n" and token.string not in _CONTINUATIONS:
                keywords[-1] = token.string
            starts_statement = before in ("\n", ";") or (before == ":" and keywords[-1] in _BLOCKS)
            is_lazy = token.string == "lazy" and starts_statement
            if (
                is_lazy
                and _NO_LAZY_IMPORTS.isdisjoint(keywords)
                and _imports_names(tokens, index + 1)
            ):
                yield token, b"0;"
            before = token.string


def _imports_names(tokens: list[TokenInfo], start: int) -> bool:
    """Whether an import begins at an index, and is not one of `*`."""
    words = [token.string for token in tokens[start : start + 64]]
    if words[:1] not in (["import"], ["from"]) or "import" not in words:
        return False
    return words[words.index("import") + 1 :][:1] != ["*"]


def _unpackings(tokens: list[TokenInfo]) -> Iterator[tuple[TokenInfo, bytes]]:
    """`[*a for a in b]` and `{**a for a in b}`, from which the stars are taken."""
    # For each open bracket: the stars that begin its first item, and what they cannot reach over.
    brackets: list[tuple[TokenInfo, frozenset[str]] | None] = []
    for token, following in pairwise(tokens):
        if token.string in ("(", "[", "{"):
            ends = _OPERAND_ENDS.get(token.string + following.string)
            brackets.append((following, ends) if ends else None)
        elif token.string in (")", "]", "}"):
            del brackets[-1:]
        elif brackets and (starred := brackets[-1]):
            stars, ends = starred
            if token.string == "for":
                yield stars, b""
            if token.string in ends:
                brackets[-1] = None


def _signs(tokens: list[TokenInfo]) -> Iterator[tuple[TokenInfo, bytes]]:
    """`case +1`, which becomes `case 1`. Outside a pattern, that does as well."""
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        is_sign = token.exact_type == tokenize.PLUS and before.string in _BEFORE_PATTERN
        if is_sign and after.type == tokenize.NUMBER:
            yield token, b""
