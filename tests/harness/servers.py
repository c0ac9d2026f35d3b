"""Shorthands for the tests of language servers."""

import os
from contextlib import contextmanager
from pathlib import Path

from tests.harness.agents import done
from tests.harness.home import Home, wait_until

# tests/servers.mk installs them.
INSTALLED = (Path(__file__).parents[2] / ".tools/servers").resolve()
SERVER_PATH = os.pathsep.join(
    str(INSTALLED / each)
    for each in ("python/bin", "node/node_modules/.bin", "go/bin", "clang/bin")
)


@contextmanager
def home_with_servers(path=None, *, first_on_path=(), wait_seconds=None):
    """A running daemon that finds the real servers."""
    with Home(path) as home:
        home.env["ROPEWALK_SERVER_PATH"] = os.pathsep.join([*map(str, first_on_path), SERVER_PATH])
        assert home.run("start").returncode == 0
        names = ("ty", "tsc", "gopls", "clangd") if wait_seconds else ()
        rows = [f"[servers.{name}]\nwait_seconds = {wait_seconds}\n" for name in names]
        (home.path / "settings.toml").write_text("".join(rows))
        yield home


def await_servers(home):
    """Waits until no server has work left."""
    wait_until(lambda: all(each["idle"] for each in home.status()["servers"]), 300)


def edit(agent, path, old, new):
    return done(agent.call("Edit", {"path": path, "edits": [{"oldText": old, "newText": new}]}))


def places(result, root):
    """Where an answer says that there are new errors, such as `a.py:3`."""
    return [f"{os.path.relpath(each['path'], root)}:{each['line']}" for each in result.new_errors]


def rename(agent, path, symbol, new_name, **more):
    return agent.call("rename", {"path": path, "symbol": symbol, "new_name": new_name, **more})
