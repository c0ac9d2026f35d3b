"""The check of one edit, whose cost follows the edit and not the file.

A small fragment that parses clears the edit. One that does not is only a suspicion, which the
whole file must confirm, or a much wider fragment where the file is large.
"""

from ropewalk_buffers import Change, Snapshot
from ropewalk_symbols.language import Language
from ropewalk_symbols.parsing.budgets import LARGEST_BYTES, MOST_CHECKED_BYTES, SMALL_BYTES
from ropewalk_symbols.parsing.drift import StaleTree
from ropewalk_symbols.parsing.grammars import errors, grammar, why_no_tree
from ropewalk_symbols.parsing.trees import TREES
from ropewalk_symbols.syntax.blame import blamed, problems
from ropewalk_symbols.syntax.fragment import Fragment
from ropewalk_symbols.syntax.indentation import guessed_cuts
from ropewalk_symbols.syntax.judges import bracket_faults, faults, parses
from ropewalk_symbols.syntax.reach import reach
from ropewalk_symbols.syntax.skeleton import cuts
from ropewalk_symbols.syntax.windows import windows
from ropewalk_symbols.values import ByteRange, Fault, SyntaxProblem, UnreadableError

_WHOLE_BYTES = 96 << 10  # confirmed on the whole file
_WIDE_MARGIN = 4 << 10
_MOST_SPLICES = 500
_MOST_WINDOWS = 20
# A guessed skeleton is parsed twice, so it must be a small part to beat a parse of the whole.
_GUESSED_SHARE, _TINY_BYTES = 0.5, 2 << 10


class SyntaxCheck:
    """Looks for the syntax errors that one edit brings into one file."""

    def __init__(
        self, path: str, language: Language, before: Snapshot, after: Snapshot, change: Change
    ) -> None:
        self._path = path
        self._language = language
        self._snapshot = before
        self._before = before.rope
        self._after = after.rope
        self._change = change
        self._only_brackets = language.check == "brackets"

    def new_problems(self) -> list[SyntaxProblem]:
        """The errors that the edit brings in. UnreadableError if they cannot be told."""
        found = self._new_faults()
        return problems(found, self._change, self._after) if found else []

    def _new_faults(self) -> list[Fault]:
        language, size = self._language, len(self._before)
        if self._only_brackets:
            return self._by_brackets()
        if not grammar(language):
            if not language.compiler:
                raise UnreadableError(why_no_tree(language))
            return self._confirmed(self._whole())
        if not size or len(self._change.splices) > _MOST_SPLICES:
            self._only_brackets = bool(language.macros)
            return self._confirmed(self._whole())
        is_new = size <= SMALL_BYTES and not TREES.has(self._path, language)
        if is_new and self._is_cleared_without_tree():
            TREES.note_edit(self._path)
            return []
        state = TREES.stale(self._path, language, self._snapshot)
        if language.macros and (not state or state.parsed.tree.root_node.has_error):
            return self._by_brackets()
        if state is None:
            local = self._by_windows()
            if local == [] or size > MOST_CHECKED_BYTES // 2:
                return self._or_skipped(local)
            if not (state := TREES.stale(self._path, language, self._snapshot, wait=True)):
                return self._or_skipped(local)
        return self._by_skeleton(state)

    def _is_cleared_without_tree(self) -> bool:
        """Whether a skeleton that is cut by indentation parses, both before and after the edit."""
        language, before = self._language, self._before
        # Elsewhere a cut could take away what makes the rest code, such as `<?php`.
        is_lexed_exactly = language.scanner and language.exact_brackets
        if not is_lexed_exactly or len(self._change.splices) > _MOST_WINDOWS:
            return False
        near = Fragment.without(before, guessed_cuts(language, bytes(before), self._focus()))
        if near.size > max(len(before) * _GUESSED_SHARE, _TINY_BYTES):
            return False
        after = near.after(self._change, self._after)
        return after.size <= SMALL_BYTES and all(
            parses(language, each.text(), whole=each.is_whole)
            for each in ([after] if after.is_whole else [after, near])
        )

    def _by_skeleton(self, state: StaleTree) -> list[Fault]:
        focus = self._focus()
        near = Fragment.without(self._before, cuts(state, focus))
        if near.size > SMALL_BYTES and (local := self._by_windows()) is not None:
            return local
        if not (suspected := self._faults_after(near)):
            return []
        if len(self._before) <= _WHOLE_BYTES:
            wide = self._whole()
        else:
            focus = [(start - _WIDE_MARGIN, end + _WIDE_MARGIN) for start, end in focus]
            # The edit may complete an earlier one, anywhere in the file.
            focus += [region[2:] for region in state.drift]
            if not state.drift:
                focus += [(n.end_byte,) * 2 for n in errors(state.parsed.tree.root_node)[:20]]
            wide = Fragment.without(self._before, cuts(state, focus))
        if not (new := self._faults_after(wide)):
            return []
        old = self._faults(wide)
        if found := blamed(old, new, self._change, self._after):
            return found
        # An older error elsewhere can hide this one from a parser, but not in the near fragment.
        if len(new) >= len(old) and not self._faults(near):
            return suspected
        return self._by_brackets() if self._language.exact_brackets else []

    def _by_windows(self) -> list[Fault] | None:
        """A verdict without a tree, from the lines around each splice; None if there is none."""
        splices = self._change.splices
        if len(splices) > _MOST_WINDOWS:
            return None
        found: list[Fault] = []
        reach = -1
        for start, end, _ in splices:
            if end < reach:
                continue
            if (window := self._window(start, end)) is None:
                return None
            fragment, reach = window
            found += self._faults_after(fragment)
        return found

    def _window(self, start: int, end: int) -> tuple[Fragment, int] | None:
        """A fragment around a splice that parsed by itself before the edit, and its end."""
        if end - start > SMALL_BYTES:
            return None
        for span in windows(self._before, start, end):
            if any(a < edge < b for a, b, _ in self._change for edge in span):
                continue
            for frame in ("…", *self._language.frames):
                fragment = Fragment(self._before, [span], frame)
                if not self._faults(fragment):
                    return fragment, span[1]
        return None

    def _by_brackets(self) -> list[Fault]:
        """Checks only that brackets still pair up, for code that no grammar can follow."""
        self._only_brackets = True
        before, splices = self._before, self._change.splices
        first = before.line_start(before.line_of(splices[0].start))
        lines = Fragment(before, [(first, before.line_start(before.line_of(splices[-1].end) + 1))])
        if lines.size <= MOST_CHECKED_BYTES:
            old, new = (
                [fault.message for fault in bracket_faults(self._language, fragment.text())]
                for fragment in (lines, lines.after(self._change, self._after))
            )
            if old == new:
                return []
        if len(before) > MOST_CHECKED_BYTES:
            return self._or_skipped(self._by_windows())
        old_faults, new_faults = self._faults(self._whole()), self._faults_after(self._whole())
        if len(new_faults) <= len(old_faults):
            return []
        return blamed(old_faults, new_faults, self._change, self._after) or new_faults[-1:]

    def _confirmed(self, fragment: Fragment) -> list[Fault]:
        new = self._faults_after(fragment)
        return new and blamed(self._faults(fragment), new, self._change, self._after)

    def _or_skipped(self, found: list[Fault] | None) -> list[Fault]:
        if found is not None:
            return found
        if len(self._before) > LARGEST_BYTES:
            raise UnreadableError("the file is too large to parse")
        if len(self._before) <= MOST_CHECKED_BYTES // 2:
            raise UnreadableError(why_no_tree(self._language))
        raise UnreadableError("the file is large, and its parse is not ready")

    def _whole(self) -> Fragment:
        return Fragment.without(self._before, [])

    def _focus(self) -> list[ByteRange]:
        spans = [(start, end) for start, end, _ in self._change]
        if self._language.opens_body:
            regions = self._change.regions()
            spans = [(each.old_start, reach(self._before, self._after, each)) for each in regions]
        return [self._with_spacing(*span) for span in spans]

    def _with_spacing(self, start: int, end: int) -> ByteRange:
        """A span widened to the tokens on both sides, whose meaning it may change."""
        above, below = self._before.slice(start - 256, start), self._before.slice(end, end + 256)
        return (
            start - (len(above) - len(above.rstrip())) - 1,
            end + (len(below) - len(below.lstrip())) + 1,
        )

    def _faults_after(self, fragment: Fragment) -> list[Fault]:
        return self._faults(fragment.after(self._change, self._after))

    def _faults(self, fragment: Fragment) -> list[Fault]:
        if fragment.size > MOST_CHECKED_BYTES:
            raise UnreadableError("the edit is too large to check")
        if self._only_brackets:
            found = bracket_faults(self._language, fragment.text())
        else:
            found = faults(self._language, fragment.text(), whole=fragment.is_whole)
        return [Fault(fragment.in_file(a), fragment.in_file(b), message) for a, b, message in found]
