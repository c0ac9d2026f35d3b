"""Which programs are started unasked. The stand-in for ty only leaves a mark."""

import json
import os

import pytest

from tests.harness.agents import refused
from tests.harness.home import write_tree
from tests.harness.servers import rename


def plant(folder, name="ty", says=""):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(f'#!/bin/sh\necho "{says}"\necho "$PWD $PATH" > {folder}/ran\n')
    (folder / name).chmod(0o755)
    return folder / "ran"


def start(home, *folders, settings=""):
    search_path = os.pathsep.join(map(str, folders))
    home.env |= {"ROPEWALK_SERVER_PATH": search_path, "PATH": f"{search_path}:{os.environ['PATH']}"}
    (home.path / "settings.toml").write_text(settings)
    assert home.run("start").returncode == 0


def attempt(home, root):
    """Whether the daemon tries a server. The stand-in fails as one."""
    write_tree(root, {"a.py": "def f(): ...\n"})
    code = rename(home.connect(root, "exact"), "a.py", "f", "g").code
    assert code in ("no_server", "server_failed")
    return code == "server_failed"


def test_only_what_no_agent_could_have_written_is_started(own_home, root, tmp_path):
    other, links, outside = tmp_path / "other", tmp_path / "links", tmp_path / "outside"
    marks = [plant(root / ".venv/bin"), plant(other / "bin"), plant(root / "tools"), plant(outside)]
    links.mkdir()
    (links / "ty").symlink_to(root / "tools/ty")
    (root / "out").symlink_to(outside)
    folders = [root / ".venv/bin", other / "bin", links, root / "out", "", ".", "tools"]
    start(own_home, *folders, tmp_path / "late")
    own_home.connect(other, "exact").call("read", {"path": "bin/ty"})
    assert not attempt(own_home, root)
    assert not any(mark.exists() for mark in marks)
    mark = plant(tmp_path / "late")
    assert attempt(own_home, tmp_path / "third")
    folder, search_path = mark.read_text().split(" ", 1)
    assert folder == "/"
    assert str(root) not in search_path


def test_the_settings_can_name_a_program_in_some_projects_or_switch_one_off(
    own_home, root, tmp_path
):
    mine, theirs, installed = (
        plant(root / "bin"),
        plant(tmp_path / "theirs/bin"),
        plant(tmp_path / "bin"),
    )
    own = f'command = ["bin/ty"]\nroots = ["{root}"]\nlanguages = {{".py" = "python"}}'
    start(
        own_home, installed.parent, settings=f"[servers.own]\n{own}\n[servers.ty]\nenabled = false"
    )
    assert attempt(own_home, root)
    assert not attempt(own_home, tmp_path / "theirs")
    assert (mine.exists(), theirs.exists(), installed.exists()) == (True, False, False)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("[servers.ty]\ncomand = []", "[servers.ty]: Object contains unknown field `comand`"),
        ('[servers.new]\ncommand = ["x"]', "missing required field `languages`"),
        ('[servers.new]\ncommand = ["x"]\nlanguages = {rs = "rust"}', "$.languages"),
    ],
)
def test_a_bad_row_is_named(toy, agent, settings, cause):
    (toy.home.path / "settings.toml").write_text(settings)
    assert cause in refused(agent.call("read", {"path": "a.py"}), "bad_settings")


def test_doctor_shows_what_was_found(own_home, root, tmp_path):
    plant(tmp_path / "bin", "gopls")
    plant(tmp_path / "bin", "tsc", "Version 5.9.3")
    mark = plant(root / "bin")
    own_home.env |= {"ROPEWALK_SERVER_PATH": f"{root}/bin:{tmp_path}/bin", "HOME": str(tmp_path)}
    findings = json.loads(own_home.run("doctor", "--json", cwd=root).stdout)
    found = {each["name"]: f"{each['state']}: {each['detail']}" for each in findings}
    assert found["gopls"] == f"found: {tmp_path}/bin/gopls, for .go"
    assert found["tsc"] == f"not found: {tmp_path}/bin/tsc is no language server before version 7."
    assert found["ty"].startswith(f"not found: {root}/bin/ty is in the project")
    assert found["clangd"] == "not found: "
    assert not mark.exists()
