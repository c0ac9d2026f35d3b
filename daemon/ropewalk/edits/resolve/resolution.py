"""From a request and the files that it names to a plan, or to every reason why there is none."""

from collections.abc import Mapping
from itertools import pairwise
from pathlib import PurePosixPath

from msgspec.structs import replace

from ropewalk.edits.content import Content, check_storable
from ropewalk.edits.file_state import FileState
from ropewalk.edits.lines import describe, rows_of
from ropewalk.edits.plan import Create, Delete, Move, Plan, Rewrite, SetMode, Step
from ropewalk.edits.refusal import Problem, Refusal
from ropewalk.edits.request import Edit, Hunk, Register, Request, Section
from ropewalk.edits.resolve.endings import Endings, Placed
from ropewalk.edits.resolve.hunks import removes_bom
from ropewalk.edits.resolve.numbering import Numbering, SeenNumbering, TagNumbering
from ropewalk.edits.resolve.targets import TargetResolver, is_positional
from ropewalk_buffers import Change, FileFormat, LineSet, Snapshot

# Each miss is diagnosed, which takes time, so a hopeless batch is not gone through to its end.
_MOST_PROBLEMS = 50


def resolve(
    request: Request,
    files: Mapping[str, FileState],
    registers: Mapping[str, bytes],
    *,
    literal_endings: bool = False,
) -> Plan:
    """`files` holds every path that the request spells, destinations included."""
    resolution = _Resolution(request, registers, literal_endings)
    for section in request.sections:
        try:
            resolution.add(section, files)
        except Refusal as refusal:
            resolution.problems += refusal.problems
    return resolution.finish()


def check_revision(file: FileState, revision: str) -> None:
    """Refuses a revision that is not the file's current one, showing what changed if it can."""
    if not file.snapshot.digest.startswith(revision):
        last_seen = file.knowledge.last_seen
        changed = SeenNumbering(file, last_seen).delta.hunks if last_seen else []
        raise Refusal(
            "stale_revision",
            f"{file.name} is not at revision {revision}.",
            file,
            list(LineSet().plus(file.around(*hunk[2:], 1) for hunk in changed[:10])),
            needs_proof=True,
        )


class _Draft:
    """What the sections so far ask of one file."""

    def __init__(self, file: FileState, *, is_new: bool, literal_endings: bool) -> None:
        self.file = file
        self.is_new = is_new
        self.endings = Endings(file.snapshot.rope, literal=literal_endings)
        self.placed: list[Placed] = []
        self.format: FileFormat | None = None
        self.executable: bool | None = None
        self.ending: Delete | Move | None = None


class _Resolution:
    def __init__(
        self, request: Request, registers: Mapping[str, bytes], literal_endings: bool
    ) -> None:
        self.problems: list[Problem] = []
        self._request = request
        self._earlier_cuts = registers
        self._registers: dict[str, bytes] = {}
        self._literal_endings = literal_endings
        self._drafts: dict[str, _Draft] = {}
        self._destinations: dict[str, str] = {}
        self._notes: list[str] = []

    def add(self, section: Section, files: Mapping[str, FileState]) -> None:
        draft = self._draft(section, files[section.path])
        file = draft.file
        try:
            numbering, barred = self._numbering(section, draft), None
        except Refusal as refusal:
            if section.tag:
                raise
            numbering, barred = Numbering(file), refusal.problems[0]
        vouched = draft.is_new or section.revision is not None
        resolver, begun = (
            TargetResolver(numbering, draft.endings, vouched=vouched),
            len(draft.placed),
        )
        problems = self._place(section, draft, resolver)
        if barred:
            # The places that the edits would touch are what the retry needs to have seen.
            rope = file.snapshot.rope
            rows = [
                file.around(*rows_of(rope, *p.splice[:2]), 3) for p in draft.placed[begun:][:20]
            ]
            problems.insert(0, barred._replace(rows=list(LineSet().plus([*barred.rows, *rows]))))
        self.problems += problems
        self._notes += resolver.notes
        if not problems:
            try:
                self._add_file_operation(section, draft, numbering, files)
            except Refusal:
                draft.placed = []  # so that the same cause is not reported again
                raise

    def finish(self) -> Plan:
        steps: list[Step] = []
        for path, name in self._destinations.items():
            if path in self._drafts:
                self.problems.append(Problem("overlap", f"{name} is both moved onto and changed."))
        for draft in self._drafts.values():
            try:
                steps += _steps(draft)
            except Refusal as refusal:
                self.problems += refusal.problems
        made = {s.destination if isinstance(s, Move) else s.path for s in steps}
        for path in made if len(made) > 1 else ():
            if made.intersection(map(str, PurePosixPath(path).parents)):
                self.problems.append(Problem("overlap", f"{path} would lie under a file."))
        if self.problems:
            raise Refusal.of(self.problems)
        # Removals come last, as they are the hardest to take back if a later step fails.
        steps.sort(key=lambda step: isinstance(step, Delete))
        self._registers.pop("", None)
        return Plan(steps, self._notes, self._registers)

    def _draft(self, section: Section, file: FileState) -> _Draft:
        if draft := self._drafts.get(file.path):
            if draft.ending or draft.is_new or section.remove or section.file == "new":
                raise Refusal(
                    "overlap",
                    f"{file.name} is in two sections, and one of them adds, removes or moves it. "
                    "A move comes after the file's other operations; the rest stand alone.",
                )
            return draft
        is_new = file.content is None and section.file != "existing"
        if section.file == "new" and (file.exists or file.content):
            raise Refusal("file_exists", f"{file.name} exists already. Update it instead.")
        if is_new and section.revision:
            raise Refusal("stale_revision", f"{file.name} is gone. To create it, drop `revision`.")
        if is_new:
            file = replace(file, content=Content(Snapshot(b"")))
        draft = _Draft(file, is_new=is_new, literal_endings=self._literal_endings)
        self._drafts[file.path] = draft
        return draft

    def _numbering(self, section: Section, draft: _Draft) -> Numbering:
        file, knowledge = draft.file, draft.file.knowledge
        if draft.is_new:
            return Numbering(file)
        if section.tag:
            if tagged := knowledge.tags.get(section.tag):
                return TagNumbering(file, *tagged)
            raise _unknown_tag(file, section)
        if section.revision:
            check_revision(file, section.revision)
            knowledge.accept_revision(file.snapshot)
        if not knowledge.viewed and (cause := self._why_unread(section, file)):
            raise Refusal("not_read", f"{cause} {file.name}.", file, needs_proof=True)
        return SeenNumbering(file, knowledge.last_seen) if knowledge.last_seen else Numbering(file)

    def _why_unread(self, section: Section, file: FileState) -> str | None:
        """Why a file that the session has not viewed must be, if it must."""
        relies_on_view = any(is_positional(edit.target) for edit in section.edits)
        if self._request.needs_view:
            return "This session has not viewed"
        if relies_on_view and file.unsaved:
            return "An editor holds unsaved text, which you have not read, for"
        if file.knowledge.lost and (relies_on_view or (section.remove and not section.edits)):
            return "The daemon no longer knows what you saw of"
        return None

    def _place(self, section: Section, draft: _Draft, resolver: TargetResolver) -> list[Problem]:
        problems: list[Problem] = []
        for edit in section.edits:
            if len(self.problems) + len(problems) >= _MOST_PROBLEMS:
                return [*problems, Problem("too_large", "The remaining edits were not tried.")]
            try:
                placed = resolver.place(edit.target, self._content(edit), edit.label)
            except Refusal as refusal:
                problems += refusal.labelled(edit.label)
                if edit.cut_into:  # so that its paste is not blamed as well
                    self._registers[edit.cut_into.name] = b"\n"
                continue
            draft.placed += placed
            if edit.cut_into:
                cut = draft.file.snapshot.rope.slice(*placed[0].splice[:2])
                plain = cut if self._literal_endings else cut.replace(b"\r\n", b"\n")
                self._registers[edit.cut_into.name] = plain
            if isinstance(edit.target, Hunk) and removes_bom(draft.file, edit.target):
                draft.format = FileFormat()
        return problems

    def _content(self, edit: Edit) -> bytes:
        if not isinstance(edit.content, Register):
            return edit.content.encode()
        if text := self._registers.get(
            edit.content.name, self._earlier_cuts.get(edit.content.name)
        ):
            return text
        name = f"Register @{edit.content.name}" if edit.content.name else "The anonymous register"
        raise Refusal(
            "empty_register", f"{name} is empty. A CUT must fill it before a PUT uses it."
        )

    def _add_file_operation(
        self, section: Section, draft: _Draft, numbering: Numbering, files: Mapping[str, FileState]
    ) -> None:
        named = files[section.path]
        if section.executable is not None:
            draft.executable = section.executable
        if section.remove:
            if not section.edits:
                numbering.guard_file()
            elif len(_change(draft).apply(named.snapshot.rope)):
                message = f"{named.name} holds more than the lines that the patch deletes with it:"
                raise Refusal(
                    "unseen_change", message, named, [(0, named.snapshot.rope.line_count)]
                )
            draft.placed = []
            draft.ending = Delete(named.entry, named.text, named.mode, named.link)
        elif section.move_to:
            numbering.guard_file(moving=True)
            destination = files[section.move_to]
            if destination.exists or destination.entry in self._destinations:
                raise Refusal(
                    "file_exists", f"Cannot move onto {destination.name}, which is taken."
                )
            self._destinations[destination.entry] = destination.name
            draft.ending = Move(named.entry, destination.entry)


def _change(draft: _Draft) -> Change:
    file, before = draft.file, draft.file.text
    placed = sorted(draft.placed, key=lambda item: item.splice[:2])
    for first, second in pairwise(placed):
        if second.splice.start < first.splice.end:
            rows = rows_of(before.snapshot.rope, *first.splice[:2])
            raise Refusal(
                "overlap",
                f"{first.label or 'One edit'} and {second.label or 'another'} overlap in "
                f"{file.name}, {describe([rows])}. All parts of a call refer to the text before "
                "it, so merge them into one.",
            )
    return Change(draft.endings.keep_unterminated(placed))


def _steps(draft: _Draft) -> list[Step]:
    file, before = draft.file, draft.file.text
    steps: list[Step] = []
    if draft.placed or draft.is_new:
        change = _change(draft)
        check_storable(file.name, before, change, encoding_known=file.encoding_known)
        change = change.tightened(before.snapshot.rope)
        after = before.changed(change, draft.format)
        if draft.is_new:
            return [Create(file.path, after, executable=bool(draft.executable))]
        steps.append(Rewrite.of(file.path, before, change, after))
    if draft.executable is not None:
        mode = file.mode | (file.mode & 0o444) >> 2 if draft.executable else file.mode & ~0o111
        steps += [SetMode(file.path, file.mode, mode)] if mode != file.mode else []
    return [*steps, draft.ending] if draft.ending else steps


def _unknown_tag(file: FileState, section: Section) -> Refusal:
    """Shows the rows that the section addresses, as far as plain numbers tell."""
    endings = Endings(file.snapshot.rope, literal=False)
    resolver, rows = TargetResolver(Numbering(file), endings, vouched=False), []
    for edit in section.edits[:20]:
        try:
            splice = resolver.place(edit.target, b"", "")[0].splice
        except Refusal:
            continue
        rows.append(file.around(*rows_of(file.snapshot.rope, *splice[:2])))
    if section.remove or section.move_to:
        rows = [(0, file.snapshot.rope.line_count)]
    return Refusal(
        "unknown_tag",
        f"#{section.tag} is not a tag of {file.name} that this session holds. Check your "
        "addresses against this read:",
        file,
        list(LineSet().plus(rows)),
        needs_proof=True,
    )
