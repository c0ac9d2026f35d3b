"""The trees of recently used files: built on demand, updated incrementally, within one budget."""

from collections import OrderedDict, deque
from dataclasses import dataclass
from math import inf

from tree_sitter import Tree

from ropewalk_buffers import Rope, Snapshot, narrowed
from ropewalk_symbols.language import Language
from ropewalk_symbols.parsing.budgets import (
    BYTES_PER_NODE,
    LARGEST_BYTES,
    SMALL_BYTES,
    TREE_MEMORY,
    tree_memory,
)
from ropewalk_symbols.parsing.drift import ParsedText, StaleTree
from ropewalk_symbols.parsing.grammars import edit_tree, grammar, parse
from ropewalk_symbols.values import PutOff

_MOST_TREES = 256
_RECENT_EDITS = 8
# An update holds the old tree and the new one, so it gives up before they differ too much.
_UPDATE_SECONDS = 0.25


@dataclass(slots=True)
class _CachedTree:
    path: str
    language: Language
    tree: StaleTree | None = None
    memory: int = 0
    failed: int = -1  # the serial of a snapshot that could not be parsed
    in_demand: bool = False  # its exact tree was asked for since the last syntax check
    sampled: tuple[int, int] = (0, 0)  # a size that the text had, and the estimate for it

    def estimate(self, rope: Rope) -> int:
        """The memory for a large text's tree. Sampling takes longer than most edits do."""
        if abs(len(rope) - self.sampled[0]) > len(rope) // 100:
            self.sampled = len(rope), tree_memory(rope)
        return self.sampled[1]


class TreeCache:
    """A cache of trees by path, which drops the least recently used. For one thread."""

    def __init__(self, memory: int = TREE_MEMORY) -> None:
        self.put_off: PutOff | None = None  # set by a check; the caller resets it
        self._memory = memory
        self._entries: OrderedDict[tuple[str, Language], _CachedTree] = OrderedDict()
        self._edited: deque[str] = deque(maxlen=_RECENT_EDITS)

    def exact(
        self, path: str, language: Language, snapshot: Snapshot, *, in_demand: bool = True
    ) -> ParsedText | None:
        """The tree of this very text; None if there can be none."""
        entry = self._entry(path, language, snapshot)
        entry.in_demand = in_demand
        if not entry.tree or entry.tree.drift:
            self._parse(entry, snapshot)
        return entry.tree.parsed if entry.tree and not entry.tree.drift else None

    def stale(
        self, path: str, language: Language, snapshot: Snapshot, *, wait: bool = False
    ) -> StaleTree | None:
        """A tree, perhaps of an earlier text, that still shows how this text is nested.

        A large text is parsed for it only with `wait`.
        """
        entry = self._entry(path, language, snapshot)
        if not entry.tree or entry.tree.overdue:
            if wait or len(snapshot.rope) <= SMALL_BYTES:
                self._parse(entry, snapshot)
            elif entry.failed < 0 and self.fits(path, language, snapshot.rope):
                self.put_off = "parse"
        elif entry.in_demand:
            self.put_off = "update"  # one edit by symbol is often followed by another
        entry.in_demand = False
        return entry.tree if entry.tree and not entry.tree.reshaped else None

    def note_edit(self, path: str) -> None:
        """Notes an edit that was checked without a tree. A second one soon after asks for a tree.

        So a call that edits many files once each parses none of them.
        """
        if path in self._edited:
            self.put_off = "update"
        self._edited.append(path)

    def has(self, path: str, language: Language) -> bool:
        """Whether there is a tree of the file, of any of its texts."""
        entry = self._entries.get((path, language))
        return bool(entry and entry.tree)

    def fits(self, path: str, language: Language, rope: Rope, share: float = 1) -> bool:
        """Whether a text is small and sparse enough that a `share` of its tree fits the budget."""
        size = len(rope)
        if not SMALL_BYTES < size <= LARGEST_BYTES:
            return size <= SMALL_BYTES
        entry = self._entries.get((path, language)) or _CachedTree(path, language)
        return share * entry.estimate(rope) <= self._memory

    def _entry(self, path: str, language: Language, snapshot: Snapshot) -> _CachedTree:
        """A file's entry, with its tree as seen from `snapshot`."""
        if (entry := self._entries.get((path, language))) is None:
            entry = self._entries[path, language] = _CachedTree(path, language)
            self._make_room(entry, 0)
        self._entries.move_to_end((path, language))
        if entry.tree:
            entry.tree = (
                entry.tree.advanced(snapshot) if len(snapshot.rope) <= LARGEST_BYTES else None
            )
        return entry

    def _parse(self, entry: _CachedTree, snapshot: Snapshot) -> None:
        language, rope = entry.language, snapshot.rope
        fits = self.fits(entry.path, language, rope)
        if snapshot.serial == entry.failed or not fits or not grammar(language):
            return
        text = bytes(rope)
        if (tree := _updated(entry.tree, text)) is None:
            entry.tree = None
            self._make_room(entry, entry.estimate(rope) if len(text) > SMALL_BYTES else 0)
            tree = parse(language, text)
        entry.tree = (
            StaleTree(ParsedText(entry.path, language, tree, snapshot), snapshot, [])
            if tree
            else None
        )
        entry.failed = -1 if tree else snapshot.serial
        if len(text) <= SMALL_BYTES or not tree:
            self._make_room(entry, tree.root_node.descendant_count * BYTES_PER_NODE if tree else 0)

    def _make_room(self, keep: _CachedTree, memory: int) -> None:
        """Books `memory` for one entry, and drops others until all fit."""
        keep.memory = memory
        total = sum(entry.memory for entry in self._entries.values())
        for key, entry in list(self._entries.items()):
            if total <= self._memory and len(self._entries) <= _MOST_TREES:
                break
            if entry is not keep:
                total -= self._entries.pop(key).memory


def _updated(stale: StaleTree | None, text: bytes) -> Tree | None:
    """The tree of `text`, by an incremental parse; None if a fresh parse is the better way."""
    if stale is None or len(stale.drift) > 2000:
        return None
    old = stale.parsed
    # Recovery from an error depends on what was reused, and a small file can afford to be exact.
    if old.tree.root_node.has_error and len(text) <= SMALL_BYTES // 8:
        return None
    tree = old.tree.copy()
    for start, end, new_start, new_end in reversed(stale.drift):
        splice = narrowed(start, old.rope.slice(start, end), text[new_start:new_end])
        edit_tree(tree, old.rope, *splice)
    # A text with padding is parsed anew, which may take the full time.
    return parse(old.language, text, tree, inf if old.language.padding else _UPDATE_SECONDS)


TREES = TreeCache()
