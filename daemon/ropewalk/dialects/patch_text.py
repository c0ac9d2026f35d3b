"""Reading a patch one row at a time, with errors that name the row."""

import re

from ropewalk.edits.refusal import Refusal

BEGIN = "*** Begin Patch"
END = "*** End Patch"
# The first line of a shell's heredoc or of a Markdown fence, with the text that closes it.
_WRAPPER = re.compile(r"""(?:apply_?patch\s*)?<<-?\s*(['"]?)(?P<word>\w+)\1|(?P<fence>`{3,})\w*""")


class PatchText:
    """A cursor over a patch's lines. If all end in CRLF, the CRs are not the file's and go."""

    def __init__(self, text: str) -> None:
        if text.count("\n") == text.count("\r\n"):
            text = text.replace("\r\n", "\n")
        self.rows = text.removesuffix("\n").split("\n")
        self.index = 0
        if text[:200].lstrip().startswith(("<<", "apply", "```")):
            self._unwrap()

    def __bool__(self) -> bool:
        return self.index < len(self.rows)

    def peek(self, ahead: int = 0) -> str:
        """A row that is still to be taken; empty past the end."""
        index = self.index + ahead
        return self.rows[index] if index < len(self.rows) else ""

    def take(self) -> str:
        """The next row."""
        self.index += 1
        return self.rows[self.index - 1]

    def take_added(self) -> str:
        """The text of the `+` rows that come next."""
        lines = []
        while self.peek().startswith("+"):
            lines.append(self.take()[1:] + "\n")
        return "".join(lines)

    def open_envelope(self) -> bool:
        """Steps inside `*** Begin Patch` and `*** End Patch`, if the patch opens with the first."""
        first = self._first_filled()
        if self.peek(first - self.index).strip() != BEGIN:
            return False
        self._step_inside(first, END)
        return True

    def expected(self, what: str) -> Refusal:
        """The refusal for the row that comes next."""
        found = repr(self.peek()[:80]) if self.peek() else "a blank line" if self else "the end"
        return Refusal("bad_patch", f"Patch line {self.index + 1}: expected {what}, found {found}.")

    def _first_filled(self) -> int:
        ahead = range(self.index, len(self.rows))
        return next((index for index in ahead if self.rows[index].strip()), self.index)

    def _unwrap(self) -> None:
        first = self._first_filled()
        if wrapper := _WRAPPER.fullmatch(self.rows[first].strip()):
            self._step_inside(first, wrapper["word"] or wrapper["fence"])

    def _step_inside(self, first: int, closing: str) -> None:
        """Leaves only the rows between the opening one at `first` and the last, the `closing`."""
        while not self.rows[-1].strip():
            self.rows.pop()
        if self.rows[-1].strip() != closing or len(self.rows) == first + 1:
            self.index = len(self.rows)
            raise self.expected(f"`{closing[:80]}` as the last line")
        self.rows.pop()
        self.index = first + 1
