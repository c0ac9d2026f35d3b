"""Folds a text for comparison: no whitespace, and each look-alike character in plain form."""

import unicodedata
from bisect import bisect_left

# Unicode's own compatibility forms cover spaces, ligatures, full-width forms and the ellipsis.
_LOOK_ALIKES = {
    "'": "‘’‚‛′ʼ´",
    '"': "“”„‟″«»",
    "-": "‐‑‒–—―−",
    "*": "∗×",
    "/": "⁄∕",
    "->": "→",
    **dict(zip("aceijopsxy", "асеіјорѕху", strict=True)),  # Cyrillic
    **dict(zip("ABCEHKMOPTX", "АВСЕНКМОРТХ", strict=True)),
}
_PLAIN = {odd: plain for plain, odds in _LOOK_ALIKES.items() for odd in odds}
_PLAIN |= dict(zip("οΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "oABEZHIKMNOPTYX", strict=True))  # Greek
_UNSEEN = ("Cf", "Mn")
_MOST_REMEMBERED = 20_000


class _Folds(dict[int, str | None]):
    def __missing__(self, code: int) -> str | None:
        parts = _PLAIN.get(chr(code)) or unicodedata.normalize("NFKD", chr(code))
        kept = (c for c in parts if not c.isspace() and unicodedata.category(c) not in _UNSEEN)
        folded = "".join(kept) or None
        if len(self) < _MOST_REMEMBERED:
            self[code] = folded
        return folded


_FOLDS = _Folds()


def fold(text: str) -> str:
    """The folded text, which is equal for texts that differ only in spacing or look-alikes."""
    return text.translate(_FOLDS)


def reach(text: str, length: int) -> int:
    """How many characters of a text make the first `length` of its folded form."""
    index = 0
    while (step := len(fold(text[index : index + 256]))) < length and index < len(text):
        index, length = index + 256, length - step
    rest = text[index : index + 256]
    return index + bisect_left(range(len(rest)), length, key=lambda n: len(fold(rest[:n])))


def as_text(data: bytes) -> str:
    """Decodes UTF-8, keeping invalid bytes so that `as_bytes` restores them."""
    return data.decode(errors="surrogateescape")


def as_bytes(text: str) -> bytes:
    """The inverse of `as_text`."""
    return text.encode(errors="surrogateescape")


def is_stray_byte(character: str) -> bool:
    """Whether `as_text` made the character of a byte that is not UTF-8."""
    return "\udc80" <= character <= "\udcff"
