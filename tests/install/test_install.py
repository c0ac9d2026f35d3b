"""What a user installs works, outside the checkout and with nothing of ours beside it."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.editors.nvim.driver import NVIM
from tests.harness.home import Home, wait_until, write_tree

CHECKOUT = Path(__file__).parents[2]
CODE_SERVER = CHECKOUT / ".tools/code-server"

pytestmark = pytest.mark.timeout(900)


def run(*command, code=0, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == code, result.stdout + result.stderr
    return result.stderr if code else result.stdout


def link_all(folder, programs):
    folder.mkdir()
    for program in programs:
        (folder / Path(program).name).symlink_to(program)
    return str(folder)


@pytest.fixture(scope="module", params=["wheel", "git"])
def venv(request, tmp_path_factory):
    """From a wheel that was built with npm, or from the committed tree on a machine without it."""
    folder = tmp_path_factory.mktemp(request.param)
    package = f"git+{CHECKOUT.as_uri()}"
    if request.param == "wheel":
        run(sys.executable, "-m", "build", "--outdir", folder, CHECKOUT)
        package = next(folder.glob("*.whl"))
    venv = folder / f"it's, [a] {request.param}"  # commands and code that we write must quote it
    run(sys.executable, "-m", "venv", venv)
    env = os.environ | {"PATH": link_all(folder / "bin", [shutil.which("git")])}
    pip = [venv / "bin/python", "-m", "pip", "install", "-q", "-c", CHECKOUT / "constraints.txt"]
    run(*pip, package, env=env)
    return venv


@pytest.fixture
def as_user(venv, root, tmp_path):
    """Runs a command with a scratch HOME, no network and no npm."""
    programs = link_all(tmp_path / "bin", [Path(NVIM).resolve(), "/bin/sh"])
    # conda's own launcher would keep extensions in its prefix.
    start = shlex.join([f"{CODE_SERVER}/bin/node", f"{CODE_SERVER}/share/code-server"])
    (launcher := tmp_path / "bin/code-server").write_text(f'#!/bin/sh\nexec {start} "$@"\n')
    launcher.chmod(0o755)
    env = {"HOME": str(tmp_path), "PATH": f"{venv / 'bin'}{os.pathsep}{programs}"}
    isolated = [shutil.which("unshare"), "-rn"]
    with Home(tmp_path / ".ropewalk"):
        yield lambda *command, **options: run(*isolated, *command, env=env, cwd=root, **options)


def test_a_source_distribution_has_the_project_and_nothing_that_lies_beside_it(tmp_path):
    clone, outside = tmp_path / "clone", tmp_path / "outside"
    tracked = run("git", "ls-files", cwd=CHECKOUT).splitlines()
    write_tree(clone, {name: (CHECKOUT / name).read_bytes() for name in tracked})
    write_tree(tmp_path, {"clone/notes.txt": "mine", "outside/private.txt": "mine"})
    (clone / "drive").symlink_to(outside)  # as Wine's folder has one to the whole disk
    env = os.environ | {"PATH": ""}  # without npm
    run(sys.executable, "-m", "build", "--sdist", "--outdir", tmp_path, clone, env=env)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as archive:
        packed = {name.partition("/")[2] for name in archive.getnames()}
    assert packed == {*tracked, "PKG-INFO"}


def test_an_installed_package_runs_every_command(own_home, root, venv):
    examples = Path(__file__).with_name("spec_examples.py")
    assert run(venv / "bin/python", examples, cwd=root, env=own_home.env) == "8 examples\n"


def test_each_agent_host_gets_its_adapter_and_the_hook_reaches_the_daemon(as_user, root, tmp_path):
    hosts = ["claude", "opencode", "pi", "codex", "gemini"]
    as_user("ropewalk", "install", *hosts)
    states = {
        each["name"]: each["state"] for each in json.loads(as_user("ropewalk", "doctor", "--json"))
    }
    assert [states[host] for host in hosts] == ["connected"] * len(hosts)
    hooks = json.loads((tmp_path / ".gemini/extensions/ropewalk/hooks/hooks.json").read_text())
    hook = "/bin/sh", "-c", hooks["hooks"]["BeforeTool"][0]["hooks"][0]["command"]
    event = {"session_id": "s", "cwd": str(root), "tool_name": "write_file"}
    event["tool_input"] = {"file_path": "a.py"}

    def write():
        (root / "a.py").write_text("")
        as_user(*hook, input=json.dumps(event | {"hook_event_name": "BeforeTool"}))
        (root / "a.py").write_text("x = (\n")
        return as_user(*hook, input=json.dumps(event | {"hook_event_name": "AfterTool"}))

    # On a busy machine, a hook gives up on a daemon that is still starting.
    wait_until(lambda: "New syntax error in a.py" in write(), 120)


def test_neovim_connects_after_only_an_install(as_user, tmp_path):
    as_user("ropewalk", "install", "nvim")
    # As lazy.nvim does, this leaves no packages.
    (tmp_path / "init.lua").write_text("vim.o.packpath = vim.env.VIMRUNTIME")
    wait = "vim.wait(60000, function() return require('ropewalk').status() == '' end)"
    check = f"+lua io.write(tostring(select(2, pcall(function() return {wait} end))))"
    nvim = ["nvim", "--headless", "-u", tmp_path / "init.lua", check, "+q"]
    assert as_user(*nvim) == "true"
    as_user("ropewalk", "uninstall", "nvim")
    assert "module 'ropewalk' not found" in as_user(*nvim)


def test_vscode_gets_the_extension_or_the_one_command_that_builds_it(as_user, venv, tmp_path):
    if venv.name.endswith("git"):
        command = shlex.split(as_user("ropewalk", "install", "vscode", code=1).splitlines()[-1])
        assert "npm is not on the PATH" in as_user(*command, code=1)
        # npm needs the registry, so only the build runs outside the scratch HOME.
        build = "from ropewalk.hosts.install.vscode import build_extension; build_extension()"
        home = {"ROPEWALK_HOME": str(tmp_path / ".ropewalk")}
        run(venv / "bin/python", "-c", build, env=os.environ | home)
        as_user(*command)
    else:
        as_user("ropewalk", "install", "vscode")
    assert as_user("code-server", "--list-extensions").split()[-1:] == ["ropewalk.ropewalk"]
    settings = tmp_path / ".local/share/code-server/Machine/settings.json"
    assert json.loads(settings.read_text()) == {"ropewalk.path": str(venv / "bin/ropewalk")}
    assert "already" in as_user("ropewalk", "install", "vscode")
    as_user("ropewalk", "uninstall", "vscode")
    assert "ropewalk.ropewalk" not in as_user("code-server", "--list-extensions")
    assert not settings.exists()
