"""What the refusals of slips have in common."""

from ropewalk_symbols.values import SymbolError


def amount(blanks: bytes, comparison: str = "") -> str:
    """Such as `4 more spaces`."""
    counts = ((blanks.count(b"\t"), "tab"), (len(blanks) - blanks.count(b"\t"), "space"))
    return " and ".join(f"{n} {comparison}{unit}{'s' * (n != 1)}" for n, unit in counts if n)


def slip(message: str) -> SymbolError:
    """The refusal, with the way to insist."""
    return SymbolError(
        "slip",
        f"{message} If you mean it as it is, use an ordinary edit that quotes the old text or "
        "names its lines.",
    )
