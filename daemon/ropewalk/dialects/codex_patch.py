"""The sections between `*** Begin Patch` and `*** End Patch`, in the format that Codex uses."""

import posixpath

from ropewalk.dialects.patch_text import PatchText
from ropewalk.dialects.unified_diff import is_numbered, is_row, take_rows
from ropewalk.edits.request import Edit, End, Hunk, Section, Whole

_ADD, _UPDATE, _DELETE = "*** Add File:", "*** Update File:", "*** Delete File:"
_MOVE, _END_OF_FILE = "*** Move to:", "*** End of File"
_HEADER = f"`{_ADD}`, `{_UPDATE}` or `{_DELETE}` with a path"
_MOST_NOTES = 5


def parse_envelope(text: PatchText) -> tuple[list[Section], tuple[str, ...]]:
    """The sections of an opened envelope, and what the answer should say of how they were read."""
    parser, sections = _Parser(text), list[Section]()
    deleted: dict[str, int] = {}
    while text or not sections:
        section = parser.section()
        path = posixpath.normpath(section.path)
        if section.file == "new" and path in deleted:
            whole = Edit(Whole(), section.edits[0].content)
            sections[deleted.pop(path)] = Section(section.path, (whole,))
            continue
        if section.remove:
            deleted[path] = len(sections)
        sections.append(section)
    return sections, tuple(parser.notes[:_MOST_NOTES])


class _Parser:
    def __init__(self, text: PatchText) -> None:
        self.notes: list[str] = []
        self._text = text
        self._skip_spacing()
        # Within a hunk, a marker after a space is a row of context, unless the first header has
        # shown that this patch indents its markers.
        padding = text.peek().removesuffix(text.peek().lstrip())
        markers = (_ADD, _UPDATE, _DELETE, _END_OF_FILE)
        self._padded_markers = tuple(padding + marker for marker in markers)

    def section(self) -> Section:
        text = self._text
        header, colon, path = text.peek().lstrip().partition(":")
        if header + colon not in (_ADD, _UPDATE, _DELETE) or not (path := path.strip()):
            raise text.expected(_HEADER)
        text.take()
        if header + colon == _ADD:
            section = Section(path, (Edit(End(), text.take_added()),), "new")
        elif header + colon == _DELETE:
            section = Section(path, remove=True)
        else:
            section = self._update(path)
        self._skip_spacing()
        if text and not text.peek().lstrip().startswith("*** "):
            signs = "`+`" if section.file == "new" else "a space, `-` or `+`"
            raise text.expected(_HEADER if section.remove else f"a row that starts with {signs}")
        return section

    def _update(self, path: str) -> Section:
        text, destination, edits = self._text, None, list[Edit]()
        is_context = text.peek().startswith(" ") and self._length() > 1
        if text.peek().lstrip().startswith(_MOVE) and not is_context:
            if not (destination := text.peek().lstrip().removeprefix(_MOVE).strip()):
                raise text.expected("the path to move to")
            text.take()
        if not self._length():
            self._skip_spacing()
        follows_anchor = False
        while self._length() or text.peek().startswith("@@"):
            label = f"{path} hunk {len(edits) + 1} (patch line {text.index + 1})"
            hunk = self._hunk(label, may_append=not follows_anchor)
            follows_anchor = all(sign == " " for sign, _ in hunk.rows)
            edits.append(Edit(hunk, label=label))
        if not edits and not destination:
            raise text.expected("a hunk")
        return Section(path, tuple(edits), move_to=destination)

    def _hunk(self, label: str, *, may_append: bool) -> Hunk:
        text, scopes = self._text, []
        while text.peek().startswith("@@"):
            header = text.take()
            if is_numbered(header):
                may_append = False  # its number says that it belongs elsewhere
            elif scope := header[2:].strip().removesuffix("@@").strip():
                scopes.append(scope)
        rows = take_rows(text, self._length())
        self._skip_spacing()
        if at_end := text.peek().strip() == _END_OF_FILE:
            text.take()
            self._skip_spacing()
        elif may_append and not scopes and all(sign == "+" for sign, _ in rows):
            at_end = True
            self.notes.append(f"{label} has no context, so it was appended to the end of the file.")
        return Hunk(rows, tuple(scopes), at_end, in_order=True)

    def _length(self) -> int:
        """The number of hunk rows ahead. Empty rows just before a marker are only spacing."""
        text, count = self._text, 0
        while (
            text.index + count < len(text.rows)
            and is_row(text.peek(count))
            and not text.peek(count).startswith(self._padded_markers)
        ):
            count += 1
        while count and not text.peek(count - 1):
            count -= 1
        return count

    def _skip_spacing(self) -> None:
        """Skips blank rows if a marker or the end follows, for then they are no context."""
        text, count = self._text, 0
        while text.index + count < len(text.rows) and not text.peek(count).strip():
            count += 1
        if not text.peek(count) or text.peek(count).lstrip().startswith(("@@", "*** ")):
            text.index += count
