"""`ropewalk setup`: what it prints is read as its host would read it, and then run."""

import json
import re
import shlex
import subprocess
import sys
import tomllib
from fnmatch import fnmatch
from pathlib import Path

import pytest

from tests.harness.home import ROPEWALK, tree
from tests.harness.mcp import Mcp


@pytest.fixture
def program(tmp_path):
    """The command, at a path that every format must quote."""
    link = tmp_path / 'it\'s a "bin" \\ é🪢 $HOME' / "ropewalk"
    link.parent.mkdir()
    link.symlink_to(ROPEWALK)
    return str(link)


@pytest.fixture
def printed(home, root, program):
    def run(host):
        text = subprocess.check_output([program, "setup", host], cwd=root, env=home.env, text=True)
        assert tree(root) == {}
        return text

    return run


def steps(text):
    return re.split(r"(?m)^# .*:\n", text)[1:]


def claude(text, _root):
    server = json.loads(shlex.split(steps(text)[0])[-1])
    return [server["command"], *server["args"]]


def codex(text, _root):
    server = tomllib.loads(steps(text)[0])["mcp_servers"]["ropewalk"]
    return [server["command"], *server["args"]]


def cursor(text, root):
    server = json.loads(steps(text)[0].replace("${workspaceFolder}", str(root)))
    return [server["mcpServers"]["ropewalk"]["command"], *server["mcpServers"]["ropewalk"]["args"]]


def opencode(text, _root):
    return json.loads(steps(text)[0])["mcp"]["ropewalk"]["command"]


@pytest.mark.parametrize(
    ("host", "starts_in_project"),
    [(claude, True), (codex, False), (cursor, False), (opencode, True)],
)
def test_the_server_serves_the_project(home, root, program, printed, host, starts_in_project):
    text = printed(host.__name__)
    command = host(text, root)
    assert command[0] == program
    (root / "here.txt").write_text("needle\n")
    with Mcp(command, root if starts_in_project else "/", home.env) as server:
        tools = {tool["name"] for tool in server.request("tools/list")["result"]["tools"]}
        assert "here.txt" in server.call("search", {"query": "needle"})[1]
    assert set(re.findall(r"(?:mcp__ropewalk__|only with `)(\w+)", text)) <= tools


def test_claude_and_codex_ask_before_every_tool(printed):
    permissions = json.loads(steps(printed("claude"))[1])["permissions"]
    assert (permissions.get("allow"), permissions["ask"]) == (None, ["mcp__ropewalk"])
    server = tomllib.loads(steps(printed("codex"))[0])["mcp_servers"]["ropewalk"]
    assert server["default_tools_approval_mode"] == "prompt"


def test_opencode_asks_and_gives_tools_that_write_to_build_alone(home, root, printed):
    config = json.loads(steps(printed("opencode"))[0])
    with Mcp(config["mcp"]["ropewalk"]["command"], root, home.env) as server:
        tools = server.request("tools/list")["result"]["tools"]

    def verdict(agent, tool):
        """opencode allows by default. The agent's rules follow the others, and the last match wins."""
        own = config["agent"].get(agent, {}).get("permission", {})
        rules = [("*", "allow"), *config["permission"].items(), *own.items()]
        return [action for name, action in rules if fnmatch(f"ropewalk_{tool['name']}", name)][-1]

    assert len(tools) > 3
    for tool in tools:
        reads = tool.get("annotations", {}).get("readOnlyHint")
        assert verdict("build", tool) == "ask"
        assert verdict("plan", tool) == verdict("reviewer", tool) == ("ask" if reads else "deny")


def test_cursors_hook_denies(printed):
    (hook,) = json.loads(steps(printed("cursor"))[2])["hooks"]["preToolUse"]
    assert json.loads(subprocess.check_output(hook["command"], shell=True))["permission"] == "deny"
    tools = ["Write", "Delete", "Read", "MCP:delete"]
    assert [tool for tool in tools if re.search(hook["matcher"], tool)] == ["Write", "Delete"]


def test_vscode_is_sent_to_install(printed, program):
    assert shlex.split(steps(printed("vscode"))[0]) == [program, "install", "vscode"]


def test_nvim_gets_the_plugin_and_the_command(home, printed, program):
    plugin, own_home, module, *command = (
        re.sub(r"\\([0-9]{3})", lambda escape: chr(int(escape[1])), string)
        for string in re.findall(r'"([^"]*)"', printed("nvim"))
    )
    assert (Path(plugin.removesuffix(",")) / "lua" / module).is_dir()
    assert (own_home, command) == (home.env["ROPEWALK_HOME"], [program, "lsp"])


def test_the_skills_examples_work(home, root, printed, tmp_path):
    script = "".join(re.findall(r"(?s)```sh\n(.*?)```", printed("skill")))
    (root / "app.py").write_text("retries = 3\n")
    bare = {"PATH": home.env["PATH"], "HOME": str(tmp_path)}
    subprocess.run(["sh", "-ec", script], cwd=root, env=bare, check=True, capture_output=True)
    assert (root / "app.py").read_text() == "retries = 5\n"
    assert home.json("log", cwd=root)


def test_each_server_is_told_of_a_home_that_is_not_the_default(home, root, program, printed):
    variables = {"ROPEWALK_HOME": home.env["ROPEWALK_HOME"]}
    first = {host: steps(printed(host))[0] for host in ("claude", "codex", "cursor", "opencode")}
    assert json.loads(shlex.split(first["claude"])[-1])["env"] == variables
    assert tomllib.loads(first["codex"])["mcp_servers"]["ropewalk"]["env"] == variables
    assert json.loads(first["cursor"])["mcpServers"]["ropewalk"]["env"] == variables
    assert json.loads(first["opencode"])["mcp"]["ropewalk"]["environment"] == variables
    assert variables["ROPEWALK_HOME"] in steps(printed("vscode"))[-1]
    for host in (*first, "vscode", "nvim", "skill"):
        text = subprocess.check_output([program, "setup", host], cwd=root, env={}, text=True)
        assert "ROPEWALK_HOME" not in text


def test_the_filesystems_root_is_never_taken_for_the_project(home):
    assert home.run("setup", "codex", cwd="/").returncode == 2


def test_run_as_a_module_it_still_names_the_command(root):
    command = [sys.executable, "-m", "ropewalk", "setup", "opencode"]
    assert opencode(subprocess.check_output(command, cwd=root, text=True), root)[0] == ROPEWALK
