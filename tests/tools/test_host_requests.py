"""The requests of hosts' adapters, over HTTP. The test plays the host."""

import http.client
import json
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from ropewalk import wire
from tests.harness.adapters import Adapter
from tests.harness.git import commit_all
from tests.harness.home import Home, write_tree

_ids = count()


def post(home, method, body):
    connection = http.client.HTTPConnection("ropewalk")
    connection.sock = socket.socket(socket.AF_UNIX)
    connection.sock.connect(wire.socket_path(str(home.path)))
    connection.request("POST", f"/ropewalk/{method}", body)
    with connection.getresponse() as reply:
        return reply.status, json.loads(reply.read())


@pytest.fixture
def ask(home, root):
    assert home.run("start").returncode == 0

    def request(method, **params):
        common = {
            "session": str(root),
            "agent": "host",
            "roots": [str(root)],
            "id": f"{next(_ids)}",
        }
        status, answer = post(home, method, json.dumps(common | params))
        assert status == 200, answer
        return answer

    return request


def change(old, new, path="a.txt"):
    return {"path": str(path), "edits": [{"old": old, "new": new}]}


def test_a_lease_holds_other_writers_until_its_release(home, root, ask):
    file = root / "a.txt"
    file.write_text("one\ntwo\n")
    assert ask("editFile", **change("one", "ONE"), lease=True, id="held")["leased"]
    with ThreadPoolExecutor() as pool:
        other = pool.submit(ask, "editFile", **change("two", "TWO"), session="other")
        with pytest.raises(TimeoutError):
            other.result(0.2)
        file.write_text("ONE\ntwo\n")
        operation = ask("release", id="held")["operation"]
        assert other.result()["ok"]
    assert file.read_text() == "ONE\nTWO\n"
    assert home.run("undo", operation, cwd=root).returncode == 0
    assert file.read_text() == "one\nTWO\n"


def test_a_lease_that_is_never_released_lapses_and_claims_nothing(root, ask):
    file = root / "a.txt"
    file.write_text("one\ntwo\n")
    ask("editFile", **change("one", "ONE"), lease=True, id="held")
    assert ask("editFile", **change("two", "TWO"), session="other")["ok"]
    assert ask("release", id="held") == {"ok": True}
    assert file.read_text() == "one\nTWO\n"


@pytest.mark.parametrize(
    ("before", "written", "after"),
    [
        (b"one\r\ntwo\n", b"ONE\ntwo\n", b"ONE\r\ntwo\n"),
        (b"\xef\xbb\xbfone\n", b"ONE\n", b"\xef\xbb\xbfONE\n"),
        (b"one \xe9\n", "ONE \ufffd\n".encode(), b"ONE \xe9\n"),
        (b"one\r\ntwo\n", b"ONE\ntwo\nmore\n", b"ONE\ntwo\nmore\n"),
    ],
)
def test_only_the_form_of_a_hosts_write_is_mended(home, root, ask, before, written, after):
    file = root / "a.txt"
    file.write_bytes(before)
    ask("editFile", **change("one", "ONE"), lease=True, id="held")
    file.write_bytes(written)
    operation = ask("release", id="held")["operation"]
    assert file.read_bytes() == after
    home.run("undo", operation, cwd=root)
    assert file.read_bytes() == before


def test_a_lease_of_paths_records_whatever_the_host_did(home, root, ask):
    write_tree(root, {"a.py": "a = 1\n", "b.txt": "b\n", "c.txt": "c\n"})
    ask("lease", paths=["a.py", "b.txt", "c.txt", "new/d.txt"], id="held")
    write_tree(root, {"a.py": "a = (\n", "new/d.txt": "d\n"})
    (root / "b.txt").unlink()
    answer = ask("release", id="held")
    assert [each["kind"] for each in answer["changes"]] == ["changed", "deleted", "created"]
    assert "syntax error in a.py" in answer["text"]
    home.run("undo", answer["operation"], cwd=root)
    assert {file.name: file.read_text() for file in root.iterdir()} == {
        "a.py": "a = 1\n",
        "b.txt": "b\n",
        "c.txt": "c\n",
    }


def test_an_expired_edit_is_not_made_and_a_retried_one_is_made_once(root, ask):
    file = root / "a.txt"
    file.write_text("a\n")
    assert ask("editFile", **change("a", "ab"), expiresAt=time.time() * 1000 - 1)["code"] == "busy"
    for _ in range(2):
        assert ask("editFile", **change("a", "ab"), id="twice", retry=True)["ok"]
    assert file.read_text() == "ab\n"


def test_a_write_needs_no_read_but_loses_no_change_since_one(root, ask):
    file = root / "a.txt"
    file.write_text("one\n")
    assert ask("editFile", path="a.txt", content="two\n")["ok"]
    file.write_text("two\nmine\n")
    refused = ask("editFile", path="a.txt", content="three\n")
    assert refused["code"] == "unseen_change" and "2\tmine" in refused["text"]
    assert "revision" not in refused["text"]
    assert ask("editFile", path="a.txt", content="three\nmine\n")["ok"]


def test_the_same_call_again_insists_on_a_slip(root, ask):
    (root / "a.py").write_text("".join(f"x{n} = {n}\n" for n in range(30)))
    write = {"path": "a.py", "content": "x0 = 0\n# ... rest of the code unchanged ...\n"}
    refused = ask("editFile", **write)
    assert refused["code"] == "slip" and "the same arguments" in refused["text"]
    assert ask("editFile", **write)["ok"]


def test_a_refusal_advises_no_argument_that_a_host_lacks(root, ask):
    (root / "a.txt").write_bytes(b"caf\xe9 one\n")
    refused = ask("editFile", **change("one", "é"))
    assert "not UTF-8" in refused["text"] and "`encoding`" not in refused["text"]


def test_outside_the_roots_only_a_repository_is_covered(root, ask):
    write_tree(root.parent, {"loose/a.txt": "one\n", "worktree/a.txt": "one\n"})
    commit_all(root.parent / "worktree")
    assert ask("editFile", **change("one", "two", "../loose/a.txt"))["code"] == "not_covered"
    (made,) = ask("editFile", **change("one", "two", "../worktree/a.txt"))["changes"]
    assert made["path"] == str(root.parent / "worktree/a.txt")


def test_a_companion_reaches_only_the_approved_files(root, ask):
    write_tree(root, {"a.txt": "one\n"})
    search = {"tool": "search", "arguments": {"query": "one"}}
    replace = {"tool": "replace", "arguments": {"old": "one", "new": "two"}}
    planned = ask("callTool", **replace, preview=True)
    assert (planned["paths"], planned["writes"]) == ([str(root / "a.txt")],) * 2
    allowed = {"approved": planned["paths"], "writes": planned["writes"]}
    assert not ask("callTool", **replace, approved=planned["paths"])["ok"]  # only for reading
    write_tree(root, {"b.txt": "one key\n"})
    for call in (search, replace):
        refused = ask("callTool", **call, **allowed)
        assert refused["code"] == "busy" and "key" not in refused["text"]
    assert (root / "a.txt").read_text() == "one\n"
    hidden = [str(root / "b.txt")]
    assert ask("callTool", **replace, **allowed, hidden=hidden)["ok"]
    assert [(root / name).read_text() for name in ("a.txt", "b.txt")] == ["two\n", "one key\n"]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("search", {"query": "key = ye.*"}),
        ("search", {"query": "key = yes", "path": "z/hidden.py"}),
        ("search", {"query": "key = yes", "glob": "hidden.*"}),
        ("search", {"query": "plain|key = yes", "regex": True}),
        ("search", {"query": "plain|key = yes", "regex": True, "files_only": True}),
        ("replace", {"old": "key = yes", "new": "x"}),
        ("replace", {"old": "key = ye.*", "new": "x"}),
        ("replace", {"old": "key = yes", "new": "x", "glob": "hidden.*"}),
        ("replace", {"old": "key = yes\nmore", "new": "x"}),
        ("replace", {"old": "yes", "new": "x", "word": True, "path": "z/hidden.py"}),
    ],
)
def test_no_answer_depends_on_the_text_of_a_hidden_file(home, root, tool, arguments):
    host, answers = Adapter(home, root), []
    write_tree(root, {f"{n}.txt": "plain\n" for n in range(250)})
    for text in ("key = yes\n", "key = no\n"):
        write_tree(root, {"z/hidden.py": text})
        answer = host.call_tool(tool, arguments, denied=[root / "z/hidden.py"])
        answers.append(re.sub(r"\[\w+\]", "", answer["text"]))  # without the ids of matches
    assert answers[0] == answers[1]


def test_the_deny_list_holds_where_ropewalk_has_no_other_part(tmp_path):
    root, outside = tmp_path / "project", tmp_path / "private/a.txt"
    write_tree(tmp_path, {"project/.env": "a\n", "project/b.txt": "a\n", "private/a.txt": "a\n"})
    with Home() as home:
        host, settings = Adapter(home, root), home.path / "settings.toml"
        sections = "".join(f"*** Delete File: {name}\n" for name in (".env", "b.txt"))
        for text, cause in (
            (f'deny = ["{outside.parent}", "{root}/b.txt"]', "listed under `deny`"),
            (f'deny = ["{outside.parent}"', "cannot be used"),
        ):
            settings.write_text(text)
            for answer in (
                host.request("readFile", path=str(outside)),
                host.request("editFile", path=str(outside), content="b\n"),
                host.request("lease", paths=[".env", "b.txt"]),
                host.request("editFile", patch=f"*** Begin Patch\n{sections}*** End Patch"),
            ):
                assert not answer["ok"] and answer.get("code") != "not_covered"
                assert cause in answer["text"]


def test_a_companion_may_name_another_repository(root, ask):
    other = root.parent / "other"
    write_tree(other, {"a.txt": "one\n"})
    commit_all(other)
    arguments = {"old": "one", "new": "two", "path": str(other)}
    planned = ask("callTool", tool="replace", arguments=arguments, preview=True)
    assert planned["paths"] == [str(other / "a.txt")]


@pytest.mark.parametrize("name", ["a b.txt", 'é "b".txt', "a\tb", "é b/c"])
def test_a_change_names_its_file_and_hunks(root, ask, name):
    write_tree(root, {name: "one\r\n@@ -1,1 +1,1 @@\r\ndiff --git a b"})
    (made,) = ask("editFile", **change("one", "ONE", name), preview=True)["changes"]
    assert made["path"] == str(root / name)
    (hunk,) = made["hunks"]
    assert hunk["lines"] == ["-one", "+ONE", " @@ -1,1 +1,1 @@", " diff --git a b"]


@pytest.mark.parametrize(
    ("method", "body", "status", "cause"),
    [
        ("nothing", "{}", 404, "no request"),
        ("readFile", "{", 400, "Invalid"),
        ("readFile", '{"session": "s", "agent": "a", "roots": ["/x"]}', 400, "`path`"),
        ("release", '{"session": "s", "agent": "a", "roots": ["x"]}', 400, "roots[0]"),
    ],
)
def test_a_bad_request_is_told_its_cause(home, ask, method, body, status, cause):
    found, text = post(home, method, body)
    assert found == status and cause in text


def test_start_gives_an_address_that_fits_and_tells_of_a_death(tmp_path):
    with Home(tmp_path / ("long" * 30)) as home:
        started = home.json("start")
        assert len(started["socket"]) < 100 and not started["hadDied"]
        home.kill()
        assert home.json("start")["hadDied"]
