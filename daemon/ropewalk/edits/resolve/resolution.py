"""From a request and the files that it names to a plan, or to every reason why there is none."""

from collections.abc import Mapping
from pathlib import PurePosixPath

from msgspec.structs import replace

from ropewalk.edits.content import Content
from ropewalk.edits.file_state import FileState
from ropewalk.edits.lines import rows_of
from ropewalk.edits.plan import Create, Delete, Move, Plan, Rewrite, Step
from ropewalk.edits.refusal import Problem, Refusal
from ropewalk.edits.request import Edit, Hunk, Register, Request, Section, Whole
from ropewalk.edits.resolve.drafts import FileDraft
from ropewalk.edits.resolve.numbering import Numbering
from ropewalk.edits.resolve.read_checks import check_revision, numbering_for
from ropewalk.edits.resolve.registers import Registers
from ropewalk.edits.resolve.targets.dispatch import TargetResolver
from ropewalk.edits.resolve.targets.hunks import removes_bom
from ropewalk.edits.seen.events import FileEvent, RevisionQuoted
from ropewalk.edits.slips.elisions import find_elisions
from ropewalk.edits.slips.slip import NewText, Slip, slip_problems
from ropewalk.edits.slips.stale_writes import find_stale_write
from ropewalk.edits.slips.view_marks import find_view_marks
from ropewalk_buffers import FileFormat, LineSet, Snapshot

# Each miss is diagnosed, which takes time, so a batch is given up after this many.
_MOST_PROBLEMS = 50


def resolve(
    request: Request,
    files: Mapping[str, FileState],
    registers: Mapping[str, bytes],
    *,
    literal_endings: bool = False,
) -> Plan:
    """The plan for a request. `files` holds every path that it spells, destinations included."""
    planner = _Planner(request, files, Registers(registers), literal_endings)
    for section in request.sections:
        try:
            planner.add(section)
        except Refusal as refusal:
            planner.problems += refusal.problems
    return planner.finish()


class _Planner:
    """Goes through the sections, gathering a draft for each file and every problem met."""

    def __init__(
        self,
        request: Request,
        files: Mapping[str, FileState],
        registers: Registers,
        literal_endings: bool,
    ) -> None:
        self.problems: list[Problem] = []
        self._request = request
        self._files = files
        self._registers = registers
        self._literal_endings = literal_endings
        self._drafts: dict[str, FileDraft] = {}
        self._destinations: dict[str, str] = {}
        self._notes = list(request.notes)
        self._events: list[FileEvent] = []

    def add(self, section: Section) -> None:
        draft = self._draft(section, self._files[section.path])
        try:
            numbering, unread = self._numbering(section, draft), None
        except Refusal as refusal:
            if section.tag:
                raise
            numbering, unread = Numbering(draft.file), refusal.problems[0]
        may_overwrite = draft.is_new or section.revision is not None
        resolver = TargetResolver(numbering, draft.endings, may_overwrite=may_overwrite)
        placed_before, problems = len(draft.placed), list[Problem]()
        for edit in section.edits:
            if len(self.problems) + len(problems) >= _MOST_PROBLEMS:
                problems.append(Problem("too_large", "The remaining edits were not tried."))
                break
            problems += self._place(edit, draft, resolver)
        if unread:
            # Show the places that the edits would touch: the retry needs to have seen those.
            file, placed = draft.file, draft.placed[placed_before:][:20]
            rows = [file.around(*rows_of(file.snapshot.rope, *p.splice[:2]), 3) for p in placed]
            problems.insert(0, unread._replace(rows=list(LineSet().plus([*unread.rows, *rows]))))
        self.problems += problems
        self._notes += resolver.notes
        if not problems:
            try:
                self._add_file_operation(section, draft, numbering)
            except Refusal:
                draft.placed = []  # so that `finish` does not report the same cause again
                raise

    def finish(self) -> Plan:
        steps: list[Step] = []
        slips: list[Slip] = []
        for path, name in self._destinations.items():
            if path in self._drafts:
                self.problems.append(Problem("overlap", f"{name} is both moved onto and changed."))
        for draft in self._drafts.values():
            try:
                own = draft.steps()
            except Refusal as refusal:
                self.problems += refusal.problems
                continue
            steps += own
            slips += _slips(draft, own[0]) if own else []
            self._notes += draft.notes()
        made = {s.destination if isinstance(s, Move) else s.path for s in steps}
        for path in made if len(made) > 1 else ():
            if made.intersection(map(str, PurePosixPath(path).parents)):
                self.problems.append(Problem("overlap", f"{path} would lie under a file."))
        if problems := self.problems + slip_problems(slips, self._request.insist):
            first = problems[0]._replace(events=[*self._events, *problems[0].events])
            raise Refusal.of([first, *problems[1:]])
        # Removals come last, as they are the hardest to take back if a later step fails.
        steps.sort(key=lambda step: isinstance(step, Delete))
        return Plan(
            steps,
            self._notes,
            self._registers.named_cuts,
            events=self._events,
            overwrites=any(draft.is_overwrite for draft in self._drafts.values()),
        )

    def _draft(self, section: Section, file: FileState) -> FileDraft:
        if draft := self._drafts.get(file.path):
            if draft.last_step or draft.is_new or section.remove or section.file == "new":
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
        draft = FileDraft(file, is_new=is_new, literal_endings=self._literal_endings)
        self._drafts[file.path] = draft
        return draft

    def _numbering(self, section: Section, draft: FileDraft) -> Numbering:
        file = draft.file
        if draft.is_new:
            return Numbering(file)
        if section.revision:
            check_revision(file, section.revision)
            self._events.append(quoted := file.event(RevisionQuoted(file.snapshot)))
            draft.file = replace(file, knowledge=file.knowledge.after([quoted]))
            draft.quotes_revision = True
        return numbering_for(section, draft.file, needs_view=self._request.needs_view)

    def _place(self, edit: Edit, draft: FileDraft, resolver: TargetResolver) -> list[Problem]:
        rope, given = draft.file.snapshot.rope, edit.content
        try:
            content = (
                self._registers.paste(given) if isinstance(given, Register) else given.encode()
            )
            placed = resolver.place(edit.target, content, edit.label)
        except Refusal as refusal:
            if edit.cut_into:  # so that its paste is not blamed as well
                self._registers.store(edit.cut_into, b"\n")
            return refusal.labelled(edit.label)
        draft.placed += placed
        if isinstance(edit.target, Whole):
            draft.is_overwrite = True
            draft.new_texts.append(NewText(0, len(rope), content, edit.label))
        elif not isinstance(given, Register):
            # Of the many matches of one replace-all, the first stands for the rest.
            firsts = {each.splice.text: each.splice for each in reversed(placed)}
            draft.new_texts += [NewText(*splice, edit.label) for splice in firsts.values()]
        if edit.cut_into:
            cut = rope.slice(*placed[0].splice[:2])
            plain = cut if self._literal_endings else cut.replace(b"\r\n", b"\n")
            self._registers.store(edit.cut_into, plain)
        if isinstance(edit.target, Hunk) and removes_bom(draft.file, edit.target):
            draft.format = FileFormat()
        return []

    def _add_file_operation(self, section: Section, draft: FileDraft, numbering: Numbering) -> None:
        named = self._files[section.path]
        if section.executable is not None:
            draft.executable = section.executable
        if section.remove:
            if not section.edits:
                numbering.guard_file()
            elif len(draft.change().apply(named.snapshot.rope)):
                message = f"{named.name} holds more than the lines that the patch deletes with it:"
                raise Refusal(
                    "unseen_change", message, named, [(0, named.snapshot.rope.line_count)]
                )
            draft.placed = []
            draft.last_step = Delete(named.entry, named.text, named.mode, named.link)
        elif section.move_to:
            numbering.guard_file(moving=True)
            destination = self._files[section.move_to]
            if destination.exists or destination.entry in self._destinations:
                raise Refusal(
                    "file_exists", f"Cannot move onto {destination.name}, which is taken."
                )
            self._destinations[destination.entry] = destination.name
            draft.last_step = Move(named.entry, destination.entry)


def _slips(draft: FileDraft, step: Step) -> list[Slip]:
    """The slips in a file's new text, given the first of its steps."""
    file = draft.file
    if isinstance(step, Create):
        return find_view_marks(file, draft.new_texts)
    if not isinstance(step, Rewrite) or not step.delta:
        return []
    slips = find_view_marks(file, draft.new_texts)
    slips += find_elisions(file, draft.new_texts, step.delta, is_overwrite=draft.is_overwrite)
    if draft.is_overwrite:
        slips += find_stale_write(
            file, step.after.snapshot, step.delta, has_revision=draft.quotes_revision
        )
    return slips
