"""The `move` tool: a file, a folder or a declaration."""

import os
from collections.abc import Mapping
from contextlib import suppress

from msgspec.structs import replace

from ropewalk.edits.file_state import FileState
from ropewalk.edits.plan import Move, Plan
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import Relocate, Symbol
from ropewalk.edits.resolve.symbol_moves import SymbolMove, plan_symbol_move
from ropewalk.platform.files import rename
from ropewalk.platform.paths import join_path, own_path
from ropewalk.platform.spelling import exists_as_spelled, is_respelling
from ropewalk.tools.answer import Answer, FileAnswer
from ropewalk.tools.context import Context
from ropewalk.tools.editing import check_look_alikes
from ropewalk.tools.refactors.imports import Imports, users_left
from ropewalk.tools.refactors.server_edits import MOST_ATTEMPTS, OutdatedEditError, kept_changing
from ropewalk.tools.refactors.transaction import transact
from ropewalk.tools.refactors.trees import Tree, encodings_of, locate_entry, tree_at
from ropewalk.tools.wording import counted
from ropewalk.workspace.access import Location, is_within
from ropewalk.workspace.commit.pipeline import Intent, Outcome
from ropewalk.workspace.disk.folders import make_folders, missing_folders
from ropewalk.workspace.disk.respelling import respell
from ropewalk.workspace.disk.staging import PREFIX


def move(context: Context, request: Relocate) -> Answer:
    """Moves what the request names, all of it or nothing, and never onto something else."""
    if request.symbol:
        return _move_symbol(context, request, request.symbol)
    for _ in range(MOST_ATTEMPTS):
        with suppress(OutdatedEditError):
            return _move_tree(context, request)
    raise kept_changing()


def _move_tree(context: Context, request: Relocate) -> Answer:
    access, tree = context.caller.access, tree_at(context, request.path)
    top = _destination(context, tree, own_path(request.to))
    if not tree.files:
        return _move_empty(context, tree, top, preview=request.dry_run or context.preview)
    moved = {p: top.entry + p.removeprefix(tree.top.entry) for p in [*tree.folders, *tree.files]}
    targets = {
        to: access.respelled(access.locate(access.name(to), writing=True), to)
        for to in moved.values()
    }
    imports = Imports(context, tree, top.entry)
    if not (request.dry_run or context.preview):
        imports.take_baselines(moved)

    def plan(files: Mapping[str, FileState]) -> Plan:
        check_look_alikes(context, files)
        *steps, last = [_step(files[path], files[moved[path]]) for path in tree.files]
        old, new = tree.folders, {moved[path]: mode for path, mode in tree.folders.items()}
        last = replace(last, folders=(*old,), old_folders=old, new_folders=new)
        mending = imports.plan(files)
        return replace(mending, steps=[*mending.steps, *steps, last])

    def summarize(outcome: Outcome) -> str:
        moving = describe(outcome)
        return moving and "\n".join([moving, *imports.summary(preview=outcome.preview)])

    def describe(outcome: Outcome) -> str:
        verb = "Would move" if outcome.preview else "Moved"
        is_plain = tree.top.entry == tree.top.path and not imports.places
        if not tree.folders:  # the usual answer gives the file's revision or tag
            return f"{verb} {tree.name} to {top.name}." * (outcome.preview or not is_plain)
        is_left = not outcome.preview and exists_as_spelled(tree.top.entry)
        left = f"\n{tree.name} is still there, as something was put in it meanwhile." * is_left
        return f"{verb} {tree.name} to {top.name}/ ({counted(len(tree.files), 'file')}).{left}"

    destinations = {moved[path]: targets[moved[path]] for path in tree.files}
    unread = tree.links_to_folders.union(destinations)
    encodings = encodings_of(context, tree)
    places = imports.places | tree.files | destinations
    answer = transact(context, Intent(places, plan, unread, encodings, request.dry_run), summarize)
    imports.report(answer)
    return answer


def _destination(context: Context, tree: Tree, spelled: str) -> Location:
    """As with `mv`, a folder that exists takes the source in, and so does `new/` for a file."""
    access, place = context.caller.access, locate_entry(context, spelled)
    if place.entry == tree.top.entry:
        renamed = access.locate_destination(spelled.rstrip("/"), tree.top)
        if renamed.entry != place.entry:
            return renamed
    is_folder = os.path.isdir(place.path) or (spelled.endswith("/") and not tree.folders)
    if is_folder and place.entry != tree.top.entry:
        inside = join_path(place.path, os.path.basename(tree.top.entry))
        place = access.locate(access.name(inside), writing=True)
    if place.entry == tree.top.entry:
        raise Refusal("bad_arguments", f"{tree.name} is at that path already.")
    if is_within(place.entry, tree.top.entry):
        raise Refusal("bad_arguments", f"Cannot move {tree.name} to a path under itself.")
    if os.path.lexists(place.entry):
        raise _taken(place.name)
    return place


def _step(file: FileState, destination: FileState) -> Move:
    if not file.exists:
        raise Refusal("file_not_found", f"{file.name} does not exist.", file)
    if destination.exists:
        raise _taken(destination.name)
    return Move(file.entry, destination.entry)


def _taken(name: str) -> Refusal:
    return Refusal("file_exists", f"Cannot move onto {name}, which exists. Delete that first.")


def _move_empty(context: Context, tree: Tree, top: Location, *, preview: bool) -> Answer:
    """History is kept of files alone, so this is no operation."""
    files = [FileAnswer(tree.top.entry), FileAnswer(top.entry)]
    if preview:
        return Answer(True, f"Would move {tree.name} to {top.name}/ (0 files).", files=files)
    make_folders(missing_folders(top.entry), context.caller.umask)
    if is_respelling(tree.top.entry, top.entry):
        respell(tree.top.entry, top.entry, f"{PREFIX}{os.urandom(8).hex()}-0")
    else:
        rename(tree.top.entry, top.entry)
    text = f"Moved {tree.name} to {top.name}/. It holds no files, so there is nothing to undo."
    return Answer(True, text, files=files)


def _move_symbol(context: Context, request: Relocate, symbol: Symbol) -> Answer:
    locate, attempts = context.caller.access.locate, list[SymbolMove]()
    places = {path: locate(path, writing=True) for path in (request.path, request.to)}

    def plan(files: Mapping[str, FileState]) -> Plan:
        check_look_alikes(context, {request.to: files[request.to]})
        attempts.append(plan_symbol_move(files[request.path], symbol, files[request.to]))
        return attempts[-1].plan

    def summarize(outcome: Outcome) -> str:
        return f"{'Would move' if outcome.preview else 'Moved'} {attempts[-1].summary}."

    answer = transact(context, Intent(places, plan, preview=request.dry_run), summarize)
    is_shown = answer.ok and (request.dry_run or not context.preview)
    if is_shown and (name := attempts[-1].sought_as):
        origin, destination = places[request.path].path, places[request.to].path
        users = users_left(context, name, origin, destination)
        answer.text = "\n".join([answer.text, *users])
    return answer
