"""All that is at a path which is to be moved or deleted: one file, or a folder's whole tree."""

import os
import stat
from typing import NamedTuple

from ropewalk.edits.refusal import Refusal
from ropewalk.platform.files import entry_status
from ropewalk.platform.paths import join_path, own_path
from ropewalk.tools.context import Context
from ropewalk.tools.refactors.transaction import MOST_FILES
from ropewalk.workspace.access import Location, is_within
from ropewalk.workspace.index.similar import similar_paths
from ropewalk_buffers import BINARY


class Tree(NamedTuple):
    """`files` are by their own path, ignored ones and symlinks included. `folders` have modes."""

    top: Location
    files: dict[str, Location]
    folders: dict[str, int]

    @property
    def name(self) -> str:
        """The path as answers spell it."""
        return self.top.name + "/" * bool(self.folders)

    @property
    def links_to_folders(self) -> frozenset[str]:
        """The entries that have no content to read."""
        return frozenset(filter(os.path.isdir, self.files))


def locate_entry(context: Context, spelled: str) -> Location:
    """A file or folder that may be changed. With or without a final slash, a link is the link."""
    return context.caller.access.locate(own_path(spelled).rstrip("/") or spelled, writing=True)


def tree_at(context: Context, spelled: str) -> Tree:
    """Refuses the whole if the session may not change any part of it."""
    access, top = context.caller.access, locate_entry(context, spelled)
    if any(is_within(root, top.entry) for root in access.roots):
        raise Refusal("protected_path", f"{spelled} is, or holds, a root of this session.")
    for buffer in context.workspace.buffers.all():
        if is_within(buffer.path, top.entry) and buffer.mirror.dirty:
            raise Refusal(
                "unsaved_buffer",
                f"{access.name(buffer.path)} has unsaved work in {buffer.editor.name}. The person "
                "must save or discard that first.",
            )
    if not os.path.lexists(top.entry):
        near = ", ".join(similar_paths(access, top.name))
        raise Refusal(
            "file_not_found", f"{top.name} does not exist." + (near and f" Similar paths: {near}.")
        )
    if own_path(spelled).endswith("/") and not os.path.isdir(top.entry):
        raise Refusal("not_a_file", f"{spelled} names a folder, but {top.name} is a file.")
    files, folders, pending = list[str](), {}, [top.entry]
    while pending:
        status = entry_status(path := pending.pop())
        if stat.S_ISDIR(status.st_mode):
            folders[path] = stat.S_IMODE(status.st_mode)
            pending += [join_path(path, name) for name in os.listdir(path)]
        else:
            files.append(path)
        if len(files) + len(folders) > MOST_FILES:
            raise Refusal("too_large", f"{top.name} holds over {MOST_FILES:,} files, the limit.")
    places = {path: access.locate(access.name(path), writing=True) for path in [*folders, *files]}
    return Tree(top, {path: places[path] for path in sorted(files)}, dict(sorted(folders.items())))


def encodings_of(context: Context, tree: Tree) -> dict[str, str]:
    """BINARY for the files that cannot be read as text, so that they are taken as they are."""
    opener, session, encodings = context.workspace.opener, context.caller.session, {}
    for path, place in tree.files.items():
        try:
            content = opener.open(session, place, syncing=False).state.content
            is_text = not content or content.faithful
        except Refusal as refusal:  # the commit meets any other cause again
            is_text = refusal.code not in ("binary_file", "encoding")
        if not is_text:
            encodings[path] = BINARY
    return encodings
