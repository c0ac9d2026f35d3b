"""Hands each edit of a section to the module for its kind of target."""

from ropewalk.edits.request import (
    Anchors,
    BlockAt,
    End,
    Gap,
    Hunk,
    Lines,
    Splices,
    Symbol,
    Target,
    Text,
    Whole,
)
from ropewalk.edits.resolve.endings import Endings, Placed
from ropewalk.edits.resolve.numbering import Numbering
from ropewalk.edits.resolve.targets.hunks import HunkPlacer
from ropewalk.edits.resolve.targets.lines import LinePlacer
from ropewalk.edits.resolve.targets.quotes import depth_notes, replace_anchored, replace_text
from ropewalk.edits.resolve.targets.splices import guarded_splices
from ropewalk.edits.resolve.targets.symbols import replace_symbol
from ropewalk.edits.resolve.targets.whole_file import append, overwrite


class TargetResolver:
    """Places the edits of one section. `notes` gathers what the answer should say of them."""

    def __init__(self, numbering: Numbering, endings: Endings, *, may_overwrite: bool) -> None:
        """With `may_overwrite`, the whole text can be replaced without having been seen."""
        self.notes: list[str] = []
        self._numbering = numbering
        self._endings = endings
        self._may_overwrite = may_overwrite
        self._hunks = HunkPlacer(numbering, endings)
        self._lines = LinePlacer(numbering, endings, self.notes)

    def place(self, target: Target, content: bytes, label: str) -> list[Placed]:
        """The splices that put `content`, as the caller wrote it, at the target."""
        numbering, endings = self._numbering, self._endings
        notes: list[str] = []
        match target:
            case Hunk():
                return self._hunks.place(target, label)
            case Lines() | BlockAt() | Gap():
                return [Placed(self._lines.place(target, content), label, whole_lines=True)]
            case Text():
                splices = replace_text(numbering, endings, target, content)
                notes = depth_notes(numbering.file, splices[0])
            case Anchors():
                splices, notes = replace_anchored(numbering, endings, target, content)
            case Symbol():
                splices, notes = replace_symbol(numbering, endings, target, content)
            case Splices():
                splices = guarded_splices(numbering, target)
            case End():
                splices, notes = append(numbering.file, endings, content)
            case Whole():
                splices = overwrite(numbering, endings, content, even_unseen=self._may_overwrite)
        self.notes += notes
        return [Placed(splice, label) for splice in splices]
