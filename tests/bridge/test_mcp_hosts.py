"""The bridge follows a host's roots, and keeps answers within what the host shows its model."""

import re
from contextlib import contextmanager

import pytest

from tests.harness.agents import Agent, done
from tests.harness.home import write_tree
from tests.harness.mcp import JsonLines, bridge

MODERN = "2026-07-28"
VERSIONS = ["2025-11-25", MODERN]


class Host(JsonLines):
    """A host with `roots`, which it gives whenever it is asked, in either way that MCP has."""

    def __init__(self, command, cwd, env, version, name):
        super().__init__(command, cwd, env)
        self.roots, self.times_asked, self.meta = [], 0, {}
        hello = {
            "protocolVersion": version,
            "clientInfo": {"name": name, "version": "1"},
            "clientCapabilities": {"roots": {"listChanged": True}},
        }
        if version == MODERN:
            self.meta = {f"io.modelcontextprotocol/{key}": value for key, value in hello.items()}
        else:
            hello["capabilities"] = hello.pop("clientCapabilities")
            self.ask({"jsonrpc": "2.0", "method": "initialize", "params": hello})
            self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def listing(self):
        self.times_asked += 1
        return {"roots": [{"uri": r if isinstance(r, str) else r.as_uri()} for r in self.roots]}

    def receive(self):
        while (message := super().receive()).get("method") == "roots/list":
            refusal = {"error": {"code": -32601, "message": "No."}}
            answer = refusal if self.roots is None else {"result": self.listing()}
            self.send({"jsonrpc": "2.0", "id": message["id"], **answer})
        return message

    def begin(self, name, arguments, **more):
        params = {"name": name, "arguments": arguments, "_meta": self.meta, **more}
        return self.ask({"jsonrpc": "2.0", "method": "tools/call", "params": params})["result"]

    def finish(self, name, arguments, result):
        if result.get("resultType") == "input_required":
            ((key, request),) = result["inputRequests"].items()
            assert request["method"] == "roots/list"
            inputs = {
                "inputResponses": {key: self.listing()},
                "requestState": result["requestState"],
            }
            result = self.begin(name, arguments, **inputs)
        return result["content"][0]["text"]

    def call(self, name, **arguments):
        return self.finish(name, arguments, self.begin(name, arguments))


@pytest.fixture
def start(home, root):
    @contextmanager
    def started(version=VERSIONS[0], *options, name="some host"):
        command = [home.program, "mcp", "--dialect", "legacy", *options]
        with Host(command, root, home.env, version, name) as host:
            yield host

    return started


@pytest.fixture
def other(root):
    write_tree(root, {"a": "main\n"})
    write_tree(root.parent, {"é #1/a": "other\n"})
    return root.parent / "é #1"


@pytest.mark.parametrize("version", VERSIONS)
def test_the_hosts_roots_and_their_changes_count(start, root, other, version):
    with start(version) as host:
        host.roots = [root]
        assert "outside this session's roots" in host.call("read", path=str(other / "a"))
        for host.roots, relative in (([root, other], "main"), ([other], "other")):
            if version != MODERN:
                host.send({"jsonrpc": "2.0", "method": "notifications/roots/list_changed"})
            assert "1\tother" in host.call("read", path=str(other / "a"))
            assert f"1\t{relative}" in host.call("read", path="a")
        assert "outside this session's roots" in host.call("read", path=str(root / "a"))
        assert host.times_asked == (6 if version == MODERN else 3)


@pytest.mark.parametrize("version", VERSIONS)
def test_claude_code_is_followed_into_a_worktree_that_it_does_not_announce(start, root, version):
    write_tree(root, {"a": "1\n", ".claude/worktrees/w/a": "1\n"})
    with start(version, name="claude-code") as host:
        for host.roots, new in (([root], "2"), ([root / ".claude/worktrees/w"], "3")):
            assert "Edited a " in host.call("edit", filePath="a", oldString="1", newString=new)
    assert [(root / name).read_text() for name in ("a", ".claude/worktrees/w/a")] == ["2\n", "3\n"]


@pytest.mark.parametrize(
    "roots", [None, [], ["file:///", "https://host/a", "file:b", "file:///%00"]]
)
def test_without_a_usable_root_the_working_directory_stays(start, other, roots):
    with start() as host:
        host.roots = roots
        assert "1\tmain" in host.call("read", path="a")
        assert "outside this session's roots" in host.call("read", path=str(other / "a"))


def test_a_root_that_is_gone_does_not_fall_back_on_another(start, root, other):
    with start() as host:
        host.roots = [root.parent / "removed", other]
        assert "moved or removed" in host.call("read", path="a")


@pytest.mark.parametrize("version", VERSIONS)
def test_roots_on_the_command_line_are_not_widened(start, root, other, version):
    with start(version, "--root", str(root)) as host:
        host.roots = [other]
        assert "1\tmain" in host.call("read", path="a")
        assert not host.times_asked


def test_calls_that_were_sent_together_and_repeated_still_mean_one_view(start, root):
    (root / "a").write_text("1\n2\n3\n")
    with start(MODERN) as host:
        host.roots = [root]
        host.call("read", path="a")
        calls = [
            {"filePath": "a", "startLine": line, "endLine": line, "content": content}
            for line, content in ((1, "one\nand a half"), (3, "three"))
        ]
        for arguments, result in [(each, host.begin("edit", each)) for each in calls]:
            host.finish("edit", arguments, result)
    assert (root / "a").read_text() == "one\nand a half\n2\nthree\n"


def rows(text):
    return [int(number) for number in re.findall(r"(?m)^(\d+)[\t:]", text)]


@pytest.mark.parametrize(
    ("name", "options", "most", "line"),
    [
        ("Visual Studio Code - Insiders", [], 8192, "some text on a line\n"),
        ("codex-mcp-client", [], 40_000, "é" * 30 + "\n"),
        ("opencode", [], 50_000, "x\n"),
        ("another", ["--page-bytes", "10000"], 10_000, "some text on a line\n"),
    ],
)
def test_a_page_fits_the_host_and_only_its_rows_are_seen(home, root, name, options, most, line):
    (root / "a").write_text(line * 2000)
    with bridge(home, root, "exact", *options, name=name) as host:
        shown = []
        while len(shown) < 2000:
            text = host.call("read", {"path": "a", "offset": len(shown) + 1})[1]
            assert len(text.encode()) <= most
            assert len(text.split("\n")) <= 2000
            shown += rows(text)
            assert host.call("write", {"path": "a", "content": ""})[0] == (len(shown) == 2000)
        assert shown == list(range(1, 2001))


def test_a_line_longer_than_the_page_is_cut_and_not_seen(home, root):
    (root / "a").write_text("a\n" + "x" * 9000 + "\nb\n")
    with bridge(home, root, "exact", name="Visual Studio Code") as host:
        text = host.call("read", {"path": "a"})[1]
        assert (rows(text), "[cut:" in text) == ([1, 2, 3], True)
        assert not host.call("write", {"path": "a", "content": ""})[0]


def test_a_refusal_fits_what_claude_code_shows_of_an_error(home, root):
    (root / "a").write_text("some text on a line\n" * 1500)
    with bridge(home, root, "hashline", name="claude-code") as host:
        header = host.call("read", {"path": "a", "limit": 1})[1].split("\n")[0]
        ok, text = host.call("edit", {"patch": f"{header}\nCUT 1.=1500"})
        assert (ok, len(text) <= 10_000, len(rows(text)) > 100) == (False, True, True)
        assert not host.call("edit", {"patch": f"{header}\nCUT {rows(text)[-1] + 1}"})[0]


def test_every_kind_of_answer_fits_a_small_page(home, root):
    names = [f"a/rather/long/folder/name/module_{number}.py" for number in range(200)]
    code = "".join(f"def function_{number}():\n    return {number}\n" for number in range(400))
    write_tree(root, dict.fromkeys(names, code))
    agent = Agent(home, root, "apply_patch", page_bytes=8000)

    def everywhere(hunk):
        return agent.apply("".join(f"*** Update File: {name}\n@@\n{hunk}" for name in names[:60]))

    results = [
        done(agent.call("outline", names[0])),
        done(agent.client.call("search", {"query": "return"})),
        everywhere("-def function_1() :\n+x\n"),
        done(everywhere(f"-def function_1():\n+def function_1({'argument, ' * 90}:\n")),
    ]
    assert max(len(result.text) for result in results) <= 8000


def test_tools_say_whether_they_can_destroy(home, root):
    with bridge(home, root, "legacy") as host:
        hints = {t["name"]: t["annotations"] for t in host.request("tools/list")["result"]["tools"]}
    assert hints["read"] == {"readOnlyHint": True, "openWorldHint": False}
    for name in ("edit", "write", "undo"):
        assert hints[name] == {
            "readOnlyHint": False,
            "destructiveHint": True,
            "openWorldHint": False,
        }
