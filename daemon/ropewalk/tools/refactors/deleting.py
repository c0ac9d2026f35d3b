"""The `delete` tool: a file, a folder or a declaration."""

import os
from collections.abc import Mapping

from msgspec.structs import replace

from ropewalk.edits.content import Content
from ropewalk.edits.file_state import FileState
from ropewalk.edits.plan import Delete, Plan
from ropewalk.edits.refusal import Problem, Refusal
from ropewalk.edits.request import Edit, Remove, Request, Section, Symbol
from ropewalk.edits.resolve.numbering import as_seen
from ropewalk.edits.resolve.resolution import resolve
from ropewalk.platform.paths import relative_path
from ropewalk.tools.answer import Answer, FileAnswer
from ropewalk.tools.context import Context
from ropewalk.tools.refactors.transaction import transact
from ropewalk.tools.refactors.trees import Tree, encodings_of, tree_at
from ropewalk.tools.wording import counted, first_few
from ropewalk.workspace.commit.pipeline import Intent, Outcome
from ropewalk.workspace.disk.folders import remove_empty_folders
from ropewalk_buffers import Snapshot

_MOST_NAMED = 20


def delete(context: Context, request: Remove) -> Answer:
    """Deletes what the request names, all of it or nothing."""
    if request.symbol:
        return _delete_symbol(context, request, request.symbol)
    tree = tree_at(context, request.path)
    if not tree.files:
        return _delete_empty(tree, preview=request.dry_run or context.preview)

    def plan(files: Mapping[str, FileState]) -> Plan:
        _guard_unseen_changes(files)
        *steps, last = map(_deletion, files.values())
        return Plan([*steps, replace(last, folders=(*tree.folders,), old_folders=tree.folders)])

    def summarize(outcome: Outcome) -> str:
        verb = "Would delete" if outcome.preview else "Deleted"
        if not tree.folders:
            return f"{verb} {tree.name}."
        names = first_few([relative_path(p, tree.top.entry) for p in tree.files], _MOST_NAMED)
        is_left = not outcome.preview and os.path.lexists(tree.top.entry)
        left = "\nThe folder is still there, as something was put in it meanwhile." * is_left
        return f"{verb} {tree.name} ({counted(len(tree.files), 'file')}): {names}.{left}"

    encodings = encodings_of(context, tree)
    intent = Intent(tree.files, plan, tree.links_to_folders, encodings, request.dry_run)
    return transact(context, intent, summarize, request.insist)


def _deletion(file: FileState) -> Delete:
    content = Content(Snapshot(b"")) if file.link else file.text
    return Delete(file.entry, content, file.mode, file.link)


def _guard_unseen_changes(files: Mapping[str, FileState]) -> None:
    problems: list[Problem] = []
    for file in files.values():
        if file.content and not file.link:
            try:
                as_seen(file).guard_file()
            except Refusal as refusal:
                problems += refusal.problems
    if problems:
        raise Refusal.of(problems)


def _delete_empty(tree: Tree, *, preview: bool) -> Answer:
    """History is kept of files alone, so this is no operation."""
    files = [FileAnswer(tree.top.entry)]
    if preview:
        return Answer(True, f"Would delete {tree.name}, which holds no files.", files=files)
    remove_empty_folders([*tree.folders][1:])
    os.rmdir(tree.top.entry)
    text = f"Deleted {tree.name}. It held no files, so there is nothing to undo."
    return Answer(True, text, files=files)


def _delete_symbol(context: Context, request: Remove, symbol: Symbol) -> Answer:
    edit = Request((Section(request.path, (Edit(symbol),)),), insist=request.insist)

    def plan(files: Mapping[str, FileState]) -> Plan:
        return resolve(edit, files, {}, literal_endings=context.literal_endings)

    places = {request.path: context.caller.access.locate(request.path, writing=True)}
    return transact(context, Intent(places, plan, preview=request.dry_run), insist=request.insist)
