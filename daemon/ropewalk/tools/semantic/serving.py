"""Which language server a file has, and waiting for its answer."""

import os
from collections.abc import Callable

from ropewalk.analysis.servers.messages import ServerError
from ropewalk.analysis.servers.server import Server
from ropewalk.analysis.servers.view import ServerView
from ropewalk.edits.refusal import Refusal
from ropewalk.workspace.access import Access, is_within
from ropewalk.workspace.disk.repositories import checkouts
from ropewalk.workspace.workspace import Workspace


def server_for(workspace: Workspace, access: Access, path: str) -> Server | None:
    """The server of the first row that has the file's language and whose program is there."""
    try:
        rows = access.rules.settings.servers_for(os.path.splitext(path)[1])
    except Refusal:  # the settings broke during the call
        return None
    if not rows or not is_within(path, root := access.root_of(path)):
        return None
    for name, row, allowed in rows:
        if (allowed is None or root in allowed) and (
            program := workspace.servers.program(row, root, access.roots)
        ):
            return workspace.servers.server(name, row, program, _project_of(path, root))
    return None


def warm_up(workspace: Workspace, access: Access, path: str) -> None:
    """Has a file that was read analysed in the background, so that its first edit is not cold."""
    if (server := server_for(workspace, access, path)) and server.is_idle:
        server.ask(lambda view: (view.errors(path, {}), view.project.mentioning(b"")))


def answer_of[Result](
    server: Server, work: Callable[[ServerView], Result], seconds: float
) -> Result:
    """Waits for a job. Raises ServerError if the server fails, or takes longer."""
    if server.busy_seconds > seconds:
        raise ServerError("is not answering")

    def work_then_hold(view: ServerView) -> Result:
        result = work(view)
        server.hold_back()
        return result

    future = server.ask(work_then_hold)
    try:
        return future.result(seconds)
    except TimeoutError:
        future.cancel()
        raise ServerError(f"did not answer within {seconds:g} s") from None


def _project_of(path: str, root: str) -> str:
    """A worktree that lies inside the root is a project of its own."""
    checkout = next(checkouts(path), None)
    is_worktree = checkout and "/worktrees/" in checkout.git_folder.removeprefix(checkout.top)
    return checkout.top if checkout and is_worktree and is_within(checkout.top, root) else root
