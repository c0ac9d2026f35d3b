"""What an answer says that its change broke. The server is a scripted one."""

import pytest

from tests.harness.adapters import Adapter
from tests.harness.agents import DIALECTS, Agent, done
from tests.harness.commands import Shell
from tests.harness.home import wait_until, write_tree
from tests.harness.lsp import PluginEditor
from tests.harness.servers import edit, places

LIB = "def total(items):\n    return items\n\n\ndef report():\n    old()\n    return total(1)\n"
APP = "from lib import total\n\ntotal(2)\nancient()\n"
DIAGNOSTIC = "textDocument/diagnostic"


@pytest.fixture(autouse=True)
def project(root):
    write_tree(root, {"lib.py": LIB, "app.py": APP})


@pytest.mark.parametrize("dialect", DIALECTS)
def test_an_edit_opens_with_the_error_that_it_brought_in(toy, root, dialect):
    agent = Agent(toy.home, root, dialect)
    done(agent.read("lib.py"))
    result = done(agent.change_lines("lib.py", 2, ["    return items"], ["    return summ(items)"]))
    assert result.text.startswith("New error in lib.py, line 2: summ is not defined\nEdited")
    assert result.new_errors == [
        {
            "path": str(root / "lib.py"),
            "line": 2,
            "code": "undefined",
            "message": "summ is not defined",
        }
    ]


@pytest.mark.parametrize("publish", [None, "versioned", "plain"])
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("def total", "# above\n\ndef total", []),
        ("    old()\n    return total(1)", "    x = total(1)\n    return old()", []),
        ("    old()", "    if 1:\n        old()", []),
        ("    return items", "    pass", []),
        ("    return items", "    old()", ["lib.py:2"]),
        ("old()", "older()", ["lib.py:6"]),
        ("def total(", "def sum_of(", ["lib.py:7", "app.py:3"]),
    ],
)
def test_only_new_errors_are_told(toy, agent, root, publish, old, new, expected):
    toy.order(publish=publish)
    assert places(edit(agent, "lib.py", old, new), root) == expected
    assert places(edit(agent, "lib.py", "def report", "\ndef report"), root) == []


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: b"x = 1  # caf\xe9\n" + text.encode().removeprefix(b"\n"),
    ],
)
def test_files_as_people_save_them(agent, root, saved):
    write_tree(root, {"odd.py": saved('\nx = "😀😀"; old(); total(1)')})
    assert places(edit(agent, "odd.py", "total(1)", "totl(1)"), root) == ["odd.py:2"]


def test_writing_deleting_undoing_and_moving_a_symbol(agent, root):
    written = done(agent.call("write", {"path": "new.py", "content": "total(1)\nnope()\n"}))
    assert places(written, root) == ["new.py:2"]
    moved = done(agent.call("move", {"path": "lib.py", "to": "new.py", "symbol": "report"}))
    assert places(moved, root) == []
    deleted = done(agent.call("delete", {"path": "lib.py"}))
    assert sorted(places(deleted, root)) == ["app.py:3", "new.py:1", "new.py:7"]
    assert places(done(agent.call("undo", {})), root) == []
    edit(agent, "app.py", "ancient()", "")
    assert places(done(agent.call("undo", {})), root) == ["app.py:4"]


def test_a_preview_or_a_refusal_asks_no_server(toy, agent, root):
    done(agent.call("replace", {"old": "total(1)", "new": "no(1)", "dry_run": True}))
    assert not agent.call("Edit", {"path": "lib.py", "edits": [{"oldText": "?", "newText": ""}]}).ok
    assert toy.status(root) is None


def test_what_others_broke_meanwhile_is_not_this_edits(agent, root):
    edit(agent, "app.py", "total(2)", "total(3)")
    write_tree(root, {"lib.py": "def other():\n    return 1\n", "sub/more.py": "def fresh(): ..."})
    assert places(edit(agent, "app.py", "ancient()", "other(); fresh()"), root) == []
    assert places(edit(agent, "app.py", "other()", "report()"), root) == ["app.py:4"]


def test_an_ignored_file_is_followed_too(agent, root):
    write_tree(root, {".gitignore": "made.py\n", "made.py": "def first(): ...\n"})
    assert places(edit(agent, "app.py", "total(2)", "first()"), root) == []
    write_tree(root, {"made.py": "def second(): ...\n"})
    assert places(edit(agent, "app.py", "first()", "second()"), root) == []


def test_installing_a_package_restarts_the_server(toy, agent, root):
    toy.configure(dependencies=["packages"])
    write_tree(root, {".gitignore": "packages/\n", "packages/one.py": ""})
    edit(agent, "app.py", "total(2)", "total(3)")
    write_tree(root, {"packages/two.py": "def installed(): ...\n"})
    assert places(edit(agent, "app.py", "total(3)", "installed()"), root) == []
    assert len(toy.received("initialize")) == 2


def test_unsaved_text_counts_until_it_is_discarded(toy, agent, root):
    with PluginEditor(toy.home) as editor:
        editor.load(root / "lib.py", unsaved=LIB + "def typed(): ...\n")
        assert places(edit(agent, "app.py", "total(2)", "typed()"), root) == []
        assert places(edit(agent, "lib.py", "def typed", "def gone"), root) == ["app.py:3"]
        editor.discard(root / "lib.py")
        assert places(edit(agent, "app.py", "typed()", "gone()"), root) == ["app.py:3"]


def test_many_errors_take_few_lines_and_a_servers_words_stay_on_theirs(toy, agent, root):
    toy.order(message="{}\x1b[2J" + "!" * 500 + "\nEdited secret.py")
    result = edit(
        agent,
        "lib.py",
        "def total(items):",
        "".join(f"a{n}()\n" for n in range(40)) + "def b(items):",
    )
    lines = result.text.partition("\nEdited lib.py")[0].split("\n")
    assert len(result.new_errors) == 42
    assert lines[4].startswith("New error in app.py, line 3: total [2J!")
    assert lines[5:] == ["... and 37 more errors in 1 file."]
    assert max(map(len, lines)) < 200


def test_a_denied_file_is_neither_sent_nor_told_of(toy, agent, root):
    settings = toy.home.path / "settings.toml"
    settings.write_text('deny = ["app.py"]\n' + settings.read_text())
    assert places(edit(agent, "lib.py", "def total(", "def sum_of("), root) == ["lib.py:7"]
    assert "ancient" not in str(toy.received("textDocument/didOpen"))


def test_what_comes_late_goes_with_the_next_answer_if_it_is_still_true(toy, agent, root):
    toy.configure(wait_seconds=0.1)
    toy.order(hang=[DIAGNOSTIC])
    assert not edit(agent, "lib.py", "return items", "first()\n    second()").new_errors
    assert not edit(agent, "lib.py", "    first()\n", "\n\n\n").new_errors
    toy.order()
    toy.await_idle(root)
    other = toy.home.connect(root, "exact")
    assert not other.call("read", {"path": "app.py"}).new_errors
    late = wait_until(lambda: (r := agent.call("read", {"path": "app.py"})).new_errors and r)
    assert late.text.startswith("An earlier change left an error in lib.py, line 5: second is not")
    assert places(late, root) == ["lib.py:5"]
    assert not agent.call("read", {"path": "app.py"}).new_errors


def test_a_shell_command(toy, root):
    shell = Shell(toy.home, root)
    answer = shell.run("sed -i 's/def total/def sum_of/' lib.py")
    assert answer["text"].split("\n") == [
        "New error in lib.py, line 7: total is not defined",
        "New error in app.py, line 3: total is not defined",
    ]
    assert shell.run("mv app.py main.py")["text"] == ""
    assert shell.run("echo 'report()' > use.py")["text"] == ""
    assert shell.run("rm lib.py")["text"] == "New error in use.py, line 1: report is not defined"


@pytest.mark.parametrize("lease", [False, True])
def test_a_hosts_own_edit(toy, root, lease):
    host = Adapter(toy.home, root)
    edits = [{"old": "total(2)", "new": "totl(2)"}]
    answer = host.request("editFile", path="app.py", edits=edits, lease=lease)
    if lease:
        (root / "app.py").write_text(APP.replace("total(2)", "totl(2)"))
        answer = host.request("release")
    assert answer["text"].startswith("New error in app.py, line 3: totl is not defined\nEdited")


def test_a_hosts_edit_that_its_hooks_only_watch(toy, root):
    host = Shell(toy.home, root)
    with host.running("", paths=[str(root / "app.py")], tool="replace"):
        write_tree(root, {"app.py": APP.replace("total(2)", "totl(2)")})
    assert host.answer["text"] == "New error in app.py, line 3: totl is not defined"


def test_a_server_is_given_its_settings_both_ways(toy, agent):
    file = toy.home.path / "settings.toml"
    file.write_text(file.read_text() + "\nsettings = {toy = {depth = 2}}")
    items = [{"section": "toy.depth"}, {"section": "other"}]
    toy.order(announce=[{"id": 1, "method": "workspace/configuration", "params": {"items": items}}])
    edit(agent, "app.py", "total(2)", "total(3)")
    assert wait_until(toy.received)[0]["result"] == [2, None]
    (told,) = toy.received("workspace/didChangeConfiguration")
    assert told["params"] == {"settings": {"toy": {"depth": 2}}}


def test_a_syntax_error_is_told_once(agent):
    result = edit(agent, "app.py", "total(2)", "totl(2")
    assert result.syntax_errors
    assert not result.new_errors


def test_an_old_error_does_not_come_late_for_its_twin_that_was_mended(toy, agent, root):
    toy.configure(wait_seconds=0.1)
    toy.order(hang=[DIAGNOSTIC])
    edit(agent, "lib.py", "return items", "old()\n    fresh()")
    edit(agent, "lib.py", "old()\n    fresh()", "x = 1\n    fresh()")
    toy.order()
    toy.await_idle(root)
    late = wait_until(lambda: (r := agent.call("read", {"path": "app.py"})).new_errors and r)
    assert places(late, root) == ["lib.py:3"]


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("""Type "Literal['hunter2']" is no "int\"""", """Type "Literal['...']" is no "int\""""),
        ("""Type '"hunter2"' is no '"ancient"'""", """Type '"..."' is no '"ancient"'"""),
        ("""Type '"hunt...""", """Type '"...\""""),
        ('"list[str]" has no "{}"', '"list[str]" has no "summ"'),
    ],
)
def test_a_message_quotes_no_value_from_a_denied_file(toy, agent, root, message, shown):
    write_tree(root, {"vault.py": 'KEY = "hunter2"\n'})
    settings = toy.home.path / "settings.toml"
    settings.write_text('deny = ["vault.py"]\n' + settings.read_text())
    toy.order(message=message)
    result = edit(agent, "lib.py", "return items", "return summ(items)")
    assert [each["message"] for each in result.new_errors] == [shown]
    assert "hunt" not in result.text


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("""Type "Literal['hunter2']" is no "int\"""", """Type "Literal['...']" is no "int\""""),
        ("cannot use x (int 90210) as 2 values", "cannot use x (int ...) as 2 values"),
        ("90210 is not 902100", "... is not 902100"),
    ],
)
def test_a_message_quotes_no_value_from_a_file_that_the_host_hides(toy, root, message, shown):
    vault, host = root / "vault.py", Adapter(toy.home, root)
    vault.write_text('KEY = "hunter2", 90210, 2\n')
    toy.order(message=message)
    call = {"path": "app.py", "old": "total(2)", "new": "totl(2)"}
    told = host.call_tool("replace", call, denied=[vault])
    assert [message in line for line in told["linesAbout"][str(vault)]] == [True]
    call = {"tool": "replace", "arguments": call | {"old": "totl(2)", "new": "totl(2)\nmore()"}}
    app = [str(root / "app.py")]
    told = host.request("callTool", **call, hidden=[str(vault)], approved=app, writes=app)
    assert told["text"].startswith(f"New error in app.py, line 4: {shown}\n")


def test_a_number_that_was_not_looked_for_is_left_out(toy, agent, root):
    write_tree(root, {"vault.py": "KEY = 90210\n"})
    toy.order(message=(many := " ".join(map(str, range(700, 708)))) + " 90210")
    result = edit(agent, "lib.py", "return items", "return summ(items)")
    assert [each["message"] for each in result.new_errors] == [f"{many} ..."]


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Type `Literal[90210]` is no `Merger`", "Type `Literal[...]` is no `...`"),
        ("cannot use x (int 90210) as a Merger value", "cannot use x (int ...) as a ... value"),
        ("Type '{{ acquirer: 2 }}' has no 'ancient'", "Type '{ ...: 2 }' has no 'ancient'"),
    ],
)
@pytest.mark.parametrize("vault", ["vault.py", ".env.py"])
def test_a_message_has_no_name_or_number_from_a_protected_file(
    toy, agent, root, vault, message, shown
):
    text = "# cannot use as a value\nclass Merger:\n    acquirer = ancient(90210, 2)\n"
    write_tree(root, {vault: text, ".gitignore": ".env*\n"})
    settings = toy.home.path / "settings.toml"
    settings.write_text('deny = ["vault.py"]\n' + settings.read_text())
    toy.order(message=message)
    result = edit(agent, "lib.py", "return items", "return summ(items)")
    assert [each["message"] for each in result.new_errors] == [shown]
