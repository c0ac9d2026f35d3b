"""Whether a session has read a file well enough for a section, and which text its numbers mean."""

from ropewalk.edits.file_state import FileState
from ropewalk.edits.lines import rows_of
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import Anchors, BlockAt, Gap, Lines, Section, Symbol, Target, Text
from ropewalk.edits.resolve.endings import Endings
from ropewalk.edits.resolve.numbering import Numbering, TagNumbering, as_seen
from ropewalk.edits.resolve.targets.dispatch import TargetResolver
from ropewalk_buffers import LineSet


def check_revision(file: FileState, revision: str) -> None:
    """Refuses a revision that is not the file's current one, showing what changed if it can."""
    if not file.snapshot.digest.startswith(revision):
        changed = as_seen(file).delta.hunks
        raise Refusal(
            "stale_revision",
            f"{file.name} is not at revision {revision}.",
            file,
            list(LineSet().plus(file.around(*hunk[2:], 1) for hunk in changed[:10])),
            needs_proof=True,
        )


def numbering_for(section: Section, file: FileState, *, needs_view: bool) -> Numbering:
    """The numbering that a section's positions use; a Refusal if the file must be read first."""
    knowledge = file.knowledge
    if section.tag:
        if tagged := knowledge.tags.get(section.tag):
            return TagNumbering(file, *tagged)
        raise _unknown_tag(file, section)
    if not knowledge.viewed and (cause := _why_read_first(section, file, needs_view)):
        raise Refusal("not_read", f"{cause} {file.name}.", file, needs_proof=True)
    return as_seen(file)


def _why_read_first(section: Section, file: FileState, needs_view: bool) -> str | None:
    relies_on_view = any(_relies_on_view(edit.target) for edit in section.edits)
    if needs_view and not file.knowledge.has_parallel_calls:
        return "This session has not viewed"
    if relies_on_view and file.unsaved:
        return "An editor holds unsaved text, which you have not read, for"
    if file.knowledge.lost and (relies_on_view or (section.remove and not section.edits)):
        return "The daemon no longer knows what you saw of"
    return None


def _relies_on_view(target: Target) -> bool:
    """Whether a target names its place by anything less than a unique quote of all of it."""
    match target:
        case Text(occurrence=occurrence):
            return occurrence is not None
        case Gap(of=of):
            return not isinstance(of, Text)
    return isinstance(target, Lines | BlockAt | Symbol | Anchors)


def _unknown_tag(file: FileState, section: Section) -> Refusal:
    """The refusal, which shows the current lines at the numbers that the section addresses."""
    endings = Endings(file.snapshot.rope, literal=False)
    resolver, rows = TargetResolver(Numbering(file), endings, may_overwrite=False), []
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
