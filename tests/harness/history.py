"""A person at the terminal or in an editor."""

from contextlib import closing

from ropewalk.bridge.connection import Connection


def ask(home, root, name, **selection):
    """What `ropewalk NAME` asks of the daemon, without the time that a command takes to start."""
    with closing(Connection.open(str(home.path))) as connection:
        return connection.request(f"ropewalk/{name}", {"folder": str(root), **selection})


def listed(editor, root):
    """The files that await review, by their paths from the root."""
    files = editor.request("ropewalk/changes", {"folders": [root.as_uri()]})["result"]["files"]
    return {file["uri"].removeprefix(f"{root.as_uri()}/"): file for file in files}
