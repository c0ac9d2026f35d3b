"""Phrases that several answers use."""


def counted(number: int, noun: str, plural: str = "") -> str:
    """A number and its noun, such as "1 file" or "1,200 files"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
