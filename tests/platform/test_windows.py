"""What is particular to Windows. Its own API is the judge."""

import json
import msvcrt
import os
import stat
import subprocess
import sys
import threading
from contextlib import closing
from urllib.parse import quote

import psutil
import pytest
import win32api
import win32file
import win32security

from ropewalk.bridge.connection import Connection
from tests.harness.agents import Agent, done, refused, viewer
from tests.harness.history import ask, listed
from tests.harness.home import tree, wait_until, write_tree
from tests.harness.lsp import PlainEditor, PluginEditor
from tests.harness.mcp import bridge

_SECURITY = win32security.OWNER_SECURITY_INFORMATION | win32security.DACL_SECURITY_INFORMATION


def as_text(descriptor):
    return win32security.ConvertSecurityDescriptorToStringSecurityDescriptor(
        descriptor, 1, _SECURITY
    )


def hold(file, share):
    return win32file.CreateFile(
        str(file), win32file.GENERIC_READ, share, None, win32file.OPEN_EXISTING, 0, None
    )


def test_the_daemon_listens_on_a_pipe_that_only_its_user_can_open(home):
    address = home.json("start")["socket"]
    assert address.startswith("\\\\.\\pipe\\")
    with open(address, "r+b", buffering=0) as pipe:
        found = win32security.GetKernelObjectSecurity(
            msvcrt.get_osfhandle(pipe.fileno()), _SECURITY
        )
    token = win32security.OpenProcessToken(win32api.GetCurrentProcess(), win32security.TOKEN_QUERY)
    user = win32security.GetTokenInformation(token, win32security.TokenUser)[0]
    rules = found.GetSecurityDescriptorDacl()
    assert [rules.GetAce(index)[2] for index in range(rules.GetAceCount())] == [user]
    assert psutil.Process(home.status()["pid"]).net_connections() == []


@pytest.mark.parametrize(
    "spell",
    [
        lambda root: "src\\app.py",
        lambda root: ".\\src/..\\SRC\\app.py",
        lambda root: str(root / "src" / "app.py"),
        lambda root: (root / "src" / "app.py").as_posix().lower(),
        lambda root: f"\\\\?\\{root}\\src\\app.py",
        lambda root: win32api.GetShortPathName(str(root / "src" / "app.py")),
    ],
)
def test_every_spelling_of_a_path_is_one_file(home, root, spell):
    write_tree(root, {"src/app.py": "a = 1\r\nb = 2\r\n"})
    agent = Agent(home, root)
    done(agent.read("src/app.py"))
    assert "src/app.py" in done(agent.replace(spell(root), "a = 1\n", "a = 3\nc = 4\n")).text
    assert tree(root) == {"src/app.py": b"a = 3\r\nc = 4\r\nb = 2\r\n"}


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("NUL", "reserves"),
        ("src/con.txt", "reserves"),
        ("aux/a.txt", "reserves"),
        ("COM1 .log", "reserves"),
        ("a.txt:hidden", "stream"),
        (".env::$DATA", "stream"),
        (".git::$INDEX_ALLOCATION/config", "stream"),
        ("a.txt.", "dot or a space"),
        (".git /config", "dot or a space"),
        ("what?.txt", "forbids"),
        ("C:a.txt", "current folder of drive"),
        ("\\\\.\\C:\\a.txt", "device"),
    ],
)
def test_a_name_that_windows_reads_as_something_else_is_refused(home, root, path, cause):
    write_tree(root, before := {"a.txt": b"a\n", ".env": b"A=1\n", ".git/config": b""})
    agent = Agent(home, root)
    assert cause in refused(agent.write(path, "x\n"), "bad_arguments")
    assert cause in refused(agent.read(path), "bad_arguments")
    assert tree(root) == before


@pytest.mark.parametrize("path", ["..\\a.txt", "\\a.txt", "Q:\\a.txt", "Z:/a.txt"])
def test_other_folders_and_drives_are_outside_the_roots(home, root, path):
    refused(Agent(home, root).write(path, "x\n"), "outside_roots")


def test_the_settings_take_windows_paths(own_home, root):
    write_tree(root, {"private/a.txt": "a\n", "b.key.txt": "b\n", ".env": "A=1\n"})
    deny, allow = [str(root / "private").lower(), "*.key.txt"], [str(root / ".env")]
    (own_home.path / "settings.toml").write_text(
        f"deny = {json.dumps(deny)}\r\nallow = {json.dumps(allow)}\r\n"
    )
    agent = Agent(own_home, root)
    refused(agent.read("private/a.txt"), "protected_path")
    refused(agent.read("b.key.txt"), "protected_path")
    done(agent.read(".env"))


@pytest.mark.parametrize(
    "spell",
    [
        lambda path: "file:///" + quote(path[0].lower() + path[1:]),  # VS Code
        lambda path: "file:///" + quote(path, safe="/:"),  # Neovim
    ],
)
def test_an_edit_reaches_a_buffer_under_its_editors_own_uri(home, root, spell):
    write_tree(root, {"a b/é.txt": "one\n"})
    uri = spell((root / "a b/é.txt").as_posix())
    with PlainEditor(home) as editor:
        editor.open(uri, "one\ntyped\n")
        editor.settle()
        done(viewer(home, root / "a b/é.txt").replace("é.txt", "one", "two"))
        assert bytes(editor.texts[uri]) == b"two\ntyped\n"
        changes = editor.request("ropewalk/changes", {"folders": [spell(root.as_posix())]})
        assert [file["uri"] for file in changes["result"]["files"]] == [uri]
    assert tree(root) == {"a b/é.txt": b"one\n"}


@pytest.mark.parametrize("share", [0, win32file.FILE_SHARE_READ | win32file.FILE_SHARE_WRITE])
def test_a_file_that_another_program_holds_is_refused_by_name(home, root, share):
    write_tree(root, before := {"a.txt": b"one\n", "b.txt": b"one\n"})
    agent = Agent(home, root, "apply_patch")
    patch = "".join(f"*** Update File: {name}\n@@\n-one\n+two\n" for name in before)
    held = hold(root / "b.txt", share)
    results = [
        agent.apply(patch),
        agent.call("delete", "b.txt"),
        agent.call("move", "b.txt", to="c.txt"),
    ]
    held.Close()
    for result in results:
        assert "b.txt" in refused(result, "busy") and "Another program" in result.text
    assert tree(root) == before
    done(agent.apply(patch))


def test_a_file_that_is_held_for_a_moment_is_waited_for(home, root):
    write_tree(root, {"a.txt": "one\n"})
    agent = viewer(home, root / "a.txt")
    threading.Timer(0.3, hold(root / "a.txt", win32file.FILE_SHARE_READ).Close).start()
    done(agent.replace("a.txt", "one", "two"))
    assert tree(root) == {"a.txt": b"two\n"}


def test_a_key_that_is_held_during_its_check_is_not_read_afterwards(home, root):
    write_tree(root, {"a.txt": "-----BEGIN " + "PRIVATE KEY-----\nprecious\n"})
    agent = Agent(home, root)
    done(agent.write("b.txt", ""))
    threading.Timer(2.2, hold(root / "a.txt", 0).Close).start()
    assert agent.read("a.txt").code in ("busy", "protected_path")


def test_an_edit_keeps_the_files_attributes_and_acl(home, root):
    write_tree(root, {"a.txt": "one\n"})
    path = str(root / "a.txt")
    user = as_text(win32security.GetFileSecurity(path, _SECURITY)).split("D:")[0][2:]
    private = win32security.ConvertStringSecurityDescriptorToSecurityDescriptor(
        f"D:P(A;;FA;;;{user})(A;;FRFW;;;WD)", 1
    )
    win32security.SetFileSecurity(path, win32security.DACL_SECURITY_INFORMATION, private)
    win32file.SetFileAttributes(path, stat.FILE_ATTRIBUTE_HIDDEN)
    acl = as_text(win32security.GetFileSecurity(path, _SECURITY))
    write_tree(root, {"plain.txt": ""})
    assert acl != as_text(win32security.GetFileSecurity(str(root / "plain.txt"), _SECURITY))
    done(viewer(home, root / "a.txt").replace("a.txt", "one", "two"))
    assert (root / "a.txt").read_bytes() == b"two\n"
    assert os.stat(path).st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN
    assert as_text(win32security.GetFileSecurity(path, _SECURITY)) == acl


def test_a_read_only_file_is_refused(home, root):
    write_tree(root, {"a.txt": "one\n"})
    os.chmod(root / "a.txt", stat.S_IREAD)
    refused(viewer(home, root / "a.txt").replace("a.txt", "one", "two"), "read_only")


def test_a_write_that_keeps_the_size_and_the_time_is_noticed(home, root):
    write_tree(root, {"a.txt": "one\n"})
    agent, status = Agent(home, root), os.stat(root / "a.txt")
    threading.Event().wait(2.2)  # until the status alone is trusted
    done(agent.read("a.txt"))
    (root / "a.txt").write_bytes(b"two\n")
    os.utime(root / "a.txt", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert "two" in done(agent.read("a.txt")).text


def test_the_commands_read_and_print_utf8_whatever_the_code_page(home, root):
    arguments = json.dumps({"path": "日本.txt", "content": "*é\x1a\r\n日本\n"}, ensure_ascii=False)
    assert home.run("call", "write_file", arguments, cwd=root).returncode == 0
    assert tree(root) == {"日本.txt": "*é\x1a\r\n日本\n".encode()}
    assert "日本.txt" in home.run("log", cwd=root, text=False).stdout.decode()
    assert "+*é\x1a\r\n+日本\n".encode() in home.run("diff", cwd=root, text=False).stdout


def test_search_and_refactors_name_files_with_forward_slashes(home, root):
    write_tree(root, {"a/b/c.py": "old = 1\r\n", "a/no.log": "old", ".gitignore": "*.log\n"})
    with bridge(home, root) as host:
        is_done, hits = host.call("search", {"query": "old", "path": "a\\b"})
        assert is_done and "a/b/c.py" in hits
        assert host.call("replace", {"old": "old", "new": "new", "glob": "a/**", "expect": 1})[0]
        assert host.call("move", {"path": "a\\b", "to": "d\\"})[0]
    assert tree(root)["d/c.py"] == b"new = 1\r\n"


def test_the_watcher_tells_an_editor_of_a_discard(home, root):
    write_tree(root, {"a.txt": "one\n"})
    with PluginEditor(home) as editor:
        done(viewer(home, root / "a.txt").replace("a.txt", "one", "two"))
        assert list(listed(editor, root)) == ["a.txt"]
        told = len(editor.received)
        write_tree(root, {"a.txt": "one\n"})
        wait_until(lambda: len(editor.received) > told)
        assert listed(editor, root) == {}


def test_a_command_is_recorded_and_undone(home, root):
    write_tree(root, before := {"a.txt": b"one\r\n", "b.txt": b"b\r\n"})
    ran = home.run("run", "--", "cmd", "/c", "echo two>>a.txt&del b.txt&exit 3", cwd=root)
    assert (ran.returncode, tree(root)) == (3, {"a.txt": b"one\r\ntwo\r\n"})
    assert ask(home, root, "undo")["ok"]
    assert tree(root) == before


def test_install_writes_where_each_host_looks_and_is_taken_back(home, tmp_path):
    user = tmp_path / "A User"
    user.mkdir()
    env = home.env | {"USERPROFILE": str(user), "LOCALAPPDATA": str(user / "AppData/Local")}
    env = {name: value for name, value in env.items() if not name.startswith("XDG_")}
    hosts = ("claude", "opencode", "pi", "codex", "gemini", "nvim")
    installed = home.run("install", *hosts, env=env)
    assert installed.returncode == 0, installed.stdout + installed.stderr
    written = tree(user)
    assert b"ropewalk.exe" in written["AppData/Local/nvim-data/site/plugin/ropewalk.lua"].lower()
    assert {name.split("/")[0] for name in written} == {
        *(".claude", ".config", ".pi", ".codex", ".gemini", "AppData")
    }

    hooks = json.loads(written[".gemini/extensions/ropewalk/hooks/hooks.json"])["hooks"]
    command = hooks["BeforeTool"][0]["hooks"][0]["command"]
    write_tree(project := tmp_path / "project", {"a.txt": "one\n"})
    event = {
        "hook_event_name": "BeforeTool",
        "session_id": "s",
        "cwd": str(project),
        "tool_name": "replace",
        "tool_input": {"file_path": str(project / "a.txt"), "old_string": "one", "new_string": "1"},
    }
    for name in ("BeforeTool", "AfterTool"):
        given = json.dumps(event | {"hook_event_name": name, "tool_response": {}}).encode()
        ran = subprocess.run(command, shell=True, input=given, env=env, capture_output=True)
        assert (ran.returncode, "systemMessage" in json.loads(ran.stdout)) == (0, False), ran
        write_tree(project, {"a.txt": "1\n"})
    assert ask(home, project, "undo")["ok"]
    assert tree(project) == {"a.txt": b"one\n"}

    assert home.run("uninstall", *hosts, env=env).returncode == 0
    assert tree(user) == {}


def test_a_hook_says_once_that_the_daemon_does_not_start(own_home, root):
    module = [sys.executable, "-m", "ropewalk.hosts.hook_module"]
    event = json.dumps({"session_id": str(own_home.path)}).encode()
    first, second = (
        subprocess.check_output([*module, "gemini", root, "gone"], input=event, env=own_home.env)
        for _ in range(2)
    )
    assert (b"unavailable" in first, second) == (True, b"")


def test_the_daemon_stops_cleanly_while_a_client_reads_its_address(own_home):
    own_home.run("start")
    daemon = psutil.Process(own_home.status()["pid"])
    with open(own_home.path / "socket"), closing(Connection.open(str(own_home.path))) as client:
        client.send("ropewalk/stop", None)
        threading.Event().wait(0.5)
    daemon.wait(20)
    assert not (own_home.path / "socket").exists()


def test_the_wheel_is_what_runs():
    import ropewalk

    assert ropewalk.__file__.startswith(sys.prefix)
