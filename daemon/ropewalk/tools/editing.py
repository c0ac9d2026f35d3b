"""Runs an edit request: finds its files, plans it as its author saw them, and commits it."""

import json
import os
from collections.abc import Mapping

from msgspec.structs import replace

from ropewalk.edits.file_state import FileState
from ropewalk.edits.plan import Plan
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import Request, Section
from ropewalk.edits.resolve.resolution import resolve
from ropewalk.edits.seen.events import OtherCopyNamed
from ropewalk.platform.paths import is_absolute, join_path, normal_path
from ropewalk.tools.answer import Answer
from ropewalk.tools.context import Context
from ropewalk.tools.outcomes import render_outcome
from ropewalk.tools.replies import deliver
from ropewalk.workspace.commit.pipeline import Intent, commit
from ropewalk.workspace.disk.paths import look_alike

_WORKTREE_FOLDERS = ("worktrees", ".worktrees")


def edit(context: Context, request: Request) -> Answer:
    """Commits a request. What its answer shows is recorded while the files are still locked."""
    caller, sessions = context.caller, context.workspace.sessions

    def plan(latest: Mapping[str, FileState]) -> Plan:
        files = dict(latest)
        for spelled, file in latest.items():
            if known := sessions.known_to(caller.session, file.path, context.arrival):
                files[spelled] = replace(file, knowledge=known)
        for section in request.sections:
            _check_diff_header(context, section, files[section.path])
            _check_worktree(context, section, files[section.path])
        check_look_alikes(context, files)
        return resolve(
            request, files, caller.session.registers, literal_endings=context.literal_endings
        )

    sources = [section.path for section in request.sections]
    destinations = [section.move_to for section in request.sections if section.move_to]
    places = {path: caller.access.locate(path, writing=True) for path in sources}
    for section in request.sections:
        if section.move_to and section.move_to not in places:
            source = places[section.path]
            places[section.move_to] = caller.access.locate_destination(section.move_to, source)
    intent = Intent(
        places,
        plan,
        frozenset(destinations).difference(sources),
        preview=context.preview or request.dry_run,
        validate_syntax=context.validate_syntax or request.validate_syntax,
    )
    return commit(
        context.workspace,
        caller,
        intent,
        lambda outcome: deliver(context, render_outcome(context, outcome)),
    )


def _check_diff_header(context: Context, section: Section, file: FileState) -> None:
    """Refuses hunks whose own header names another file than the one that the call does."""
    names = section.header_paths
    if not names:
        return
    existing = {name: path for name in names if (path := _existing_file(context, name))}
    others = [name for name, path in existing.items() if path != file.path]
    if file.path in existing.values() and names[-1] not in others:
        return
    # A diff made in another folder has more or fewer leading folders than this root gives.
    spellings = (file.path, file.entry)
    is_same = any(path.endswith("/" + normal_path(n)) for n in names for path in spellings)
    # Two different names of no file, as in `--- before` and `+++ after`, are only labels.
    if others or not (is_same or len(names) > 1):
        raise Refusal(
            "bad_patch",
            f"The patch's header names {(others or names)[-1][:300]}, but the call names "
            f"{file.name}. Correct the one that is wrong, or leave the header out.",
        )


def _existing_file(context: Context, spelled: str) -> str | None:
    try:
        path = context.caller.access.locate(spelled, writing=False).path
    except Refusal:
        return None
    return path if os.path.isfile(path) else None


def check_look_alikes(context: Context, files: Mapping[str, FileState]) -> None:
    """Refuses to make a twin of a name: `é` is one code point or two, and both look the same."""
    for file in files.values():
        twin = None if file.exists else look_alike(file.entry)
        if twin and all(twin != each.entry for each in files.values()):
            raise Refusal(
                "slip",
                f"{file.name} is spelled in another Unicode form on the disk, so this would make a "
                "second name that looks the same. Retry with this path, as JSON: "
                f"{json.dumps(context.caller.access.name(twin))}.",
            )


def _check_worktree(context: Context, section: Section, file: FileState) -> None:
    """Refuses, once, a relative path to a file of which only a worktree's copy has been read.

    A host that moves into a worktree does not tell its servers, so the path still starts at the
    first root.
    """
    knowledge, access = file.knowledge, context.caller.access
    if knowledge.viewed or knowledge.told_of_other_copy or section.revision or not file.exists:
        return
    if is_absolute(section.path):
        return
    ending = "/" + normal_path(section.path)
    for path in context.workspace.sessions.viewed_paths(context.caller.session, ending):
        if path != file.path and _is_worktree(path.removesuffix(ending)):
            raise Refusal(
                "slip",
                f"{section.path} means {file.path}, as relative paths start at {access.roots[0]}. "
                f"This session has read only the worktree's copy, {path}. Retry with the absolute "
                "path of the one that you mean.",
                events=[file.event(OtherCopyNamed())],
            )


def _is_worktree(folder: str) -> bool:
    if os.path.basename(os.path.dirname(folder)) in _WORKTREE_FOLDERS:
        return True
    marker = join_path(folder, ".git")
    if not os.path.isfile(marker):
        return False
    with open(marker, "rb") as file:  # a submodule has such a file too, which names `modules`
        return b"/worktrees/" in file.read(4096)
