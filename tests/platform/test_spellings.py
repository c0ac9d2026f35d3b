"""One file under several spellings. `root` must be on a disk that folds case."""

import json
import sys

import pytest

from tests.harness.agents import Agent, done, refused
from tests.harness.folding_disk import change_case, names
from tests.harness.history import ask
from tests.harness.home import Home, tree, write_tree
from tests.harness.lsp import PlainEditor, PluginEditor


@pytest.fixture(autouse=True)
def _folds(root):
    assert root.with_name("PROJECT").is_dir()


def move(agent, path, to):
    return agent.call("move", path, to=to)


@pytest.mark.parametrize("editor_kind", [PlainEditor, PluginEditor])
@pytest.mark.parametrize(
    ("opened", "asked"), [("Src/App.py", "src/app.py"), ("SRC/APP.PY", "Src/App.py")]
)
def test_an_edit_under_any_spelling_goes_to_the_unsaved_buffer(
    home, root, editor_kind, opened, asked
):
    write_tree(root, {"Src/App.py": "a = 1\nb = 2\n"})
    with editor_kind(home) as editor:
        editor.load(root / opened)
        editor.type(root / opened, "a = 1", "typed = 0\n")
        agent = Agent(home, root)
        assert "typed = 0" in done(agent.read(asked)).text
        assert "Src/App.py" in done(agent.replace(asked, "b = 2", "b = 3")).text
        assert editor.text(root / opened) == "typed = 0\na = 1\nb = 3\n"
        assert (root / "Src/App.py").read_bytes() == b"a = 1\nb = 2\n"


def test_a_new_buffer_is_found_before_its_file_exists(home, root):
    with PluginEditor(home) as editor:
        editor.load(root / "New.py", unsaved="typed = 0\n")
        agent = Agent(home, root)
        assert "typed = 0" in done(agent.read("new.py")).text
        done(agent.replace("NEW.py", "0", "1"))
        assert editor.text(root / "New.py") == "typed = 1\n"
        assert names(root) == []


def test_a_buffer_is_found_after_a_shell_has_changed_its_files_case(home, root):
    write_tree(root, {"App.py": "a = 1\n"})
    with PluginEditor(home) as editor:
        editor.load(root / "App.py", unsaved="a = 1\ntyped = 0\n")
        change_case(root / "App.py", "app.py")
        agent = Agent(home, root)
        done(agent.read("app.py"))
        done(agent.replace("app.py", "a = 1", "a = 2"))
        assert editor.text(root / "App.py") == "a = 2\ntyped = 0\n"
        assert (root / "app.py").read_bytes() == b"a = 1\n"


def test_an_unseen_change_is_guarded_under_every_spelling(home, root):
    write_tree(root, {"App.py": "a = 1\n"})
    agent = Agent(home, root)
    done(agent.read("App.py"))
    write_tree(root, {"App.py": "a = 1\nprecious = 2\n"})
    assert "precious" in refused(agent.call("delete", "app.py"), "unseen_change")
    assert names(root) == ["App.py"]


def test_a_root_may_be_spelled_in_any_case(home, root):
    write_tree(root, {"a.txt": "one\n"})
    agent = Agent(home, root.with_name("PROJECT"))
    done(agent.read(root / "a.txt"))
    done(agent.replace(root.with_name("Project") / "A.TXT", "one", "two"))
    assert names(root) == ["a.txt"]
    assert len(ask(home, root, "log")["operations"]) == 1


@pytest.mark.parametrize(
    "path", [".ENV", ".Git/config", ".GIT/hooks/x", "keys/ID_RSA", ".Claude/x"]
)
def test_protected_files_are_so_under_every_spelling(home, root, path):
    write_tree(root, {".env": "A=1\n", ".git/config": "", "keys/id_rsa": "k\n"})
    refused(Agent(home, root).write(path, "x\n"), "protected_path")


@pytest.mark.parametrize(
    ("old", "new", "after"),
    [
        ("Src/App.py", "src/app.py", ["Src/app.py", "Src/b/Other.py"]),
        ("src/APP.PY", "src/APP.PY", ["Src/APP.PY", "Src/b/Other.py"]),
        ("Src", "src", ["src/App.py", "src/b/Other.py"]),
        ("Src/b", "Src/B/", ["Src/App.py", "Src/B/Other.py"]),
    ],
)
def test_a_rename_of_case_alone_lands_and_is_undone(home, root, old, new, after):
    before = {"Src/App.py": "a\n", "Src/b/Other.py": "b\n"}
    write_tree(root, before)
    assert "still there" not in done(move(Agent(home, root), old, new)).text
    assert names(root) == sorted(after)
    assert ask(home, root, "undo")["ok"]
    assert names(root) == sorted(before)
    assert {name: (root / name).read_text() for name in before} == before


def test_a_patch_can_edit_a_file_and_change_its_case(home, root):
    write_tree(root, {"App.py": "a = 1\n"})
    agent = Agent(home, root, "apply_patch")
    done(agent.apply("*** Update File: App.py\n*** Move to: app.py\n@@\n-a = 1\n+a = 2\n"))
    assert (names(root), (root / "app.py").read_bytes()) == (["app.py"], b"a = 2\n")
    assert ask(home, root, "undo")["ok"]
    assert (names(root), (root / "App.py").read_bytes()) == (["App.py"], b"a = 1\n")


def test_history_follows_a_change_of_case_by_a_shell(home, root):
    write_tree(root, {"App.py": "a = 1\nb = 1\n"})
    agent = Agent(home, root)
    done(agent.read("App.py"))
    done(agent.replace("App.py", "a = 1", "a = 2"))
    change_case(root / "App.py", "app.py")
    assert ask(home, root, "undo")["ok"]
    assert (names(root), (root / "app.py").read_bytes()) == (["app.py"], b"a = 1\nb = 1\n")


def test_nothing_is_put_on_another_spelling_of_a_file(home, root):
    write_tree(root, {"App.py": "old\n", "b.py": "b\n"})
    agent = Agent(home, root, "apply_patch")
    refused(move(agent, "b.py", "app.py"), "file_exists")
    refused(agent.apply("*** Add File: n.py\n+1\n*** Add File: N.py\n+2\n"), "overlap")
    done(agent.call("delete", "App.py"))
    write_tree(root, {"app.py": "the person's\n"})
    assert not ask(home, root, "undo")["ok"]
    assert (names(root), (root / "app.py").read_text()) == (["app.py", "b.py"], "the person's\n")


def test_the_daemons_folder_is_protected_under_every_spelling(root):
    (root / "Home").mkdir()
    with Home(root / "HOME") as home:
        agent = Agent(home, root)
        for path in ("home/new.txt", "Home/new.txt", "HOME/SETTINGS.TOML"):
            refused(agent.write(path, "x\n"), "protected_path")
        refused(agent.read("hoMe/daemon.log"), "protected_path")


def test_the_settings_hold_under_every_spelling(own_home, root):
    write_tree(root, {"Private/a.txt": "a\n", ".env": "A=1\n"})
    settings = {"deny": [str(root / "private")], "allow": [str(root / ".env")]}
    (own_home.path / "settings.toml").write_text(
        "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    )
    agent = Agent(own_home, root)
    refused(agent.read("PRIVATE/A.txt"), "protected_path")
    refused(move(agent, "Private", "PRIVATE"), "protected_path")
    done(Agent(own_home, root.with_name("PROJECT")).read(".env"))


def test_a_change_of_case_leaves_unsaved_work_alone(home, root):
    write_tree(root, {"Src/App.py": "a = 1\n"})
    with PluginEditor(home) as editor:
        editor.load(root / "src/app.py", unsaved="a = 1\ntyped = 0\n")
        agent = Agent(home, root)
        for old, new in [("SRC/app.py", "Src/APP.py"), ("SRC", "src")]:
            assert "unsaved" in move(agent, old, new).text
        assert not agent.call("delete", "src/APP.py").ok
        assert names(root) == ["Src/App.py"]


def test_an_agents_view_and_undo_follow_its_change_of_case(home, root):
    write_tree(root, {"App.py": "a = 1\n"})
    agent = Agent(home, root)
    done(agent.read("App.py"))
    done(agent.replace("App.py", "1", "2"))
    done(move(agent, "App.py", "app.py"))
    write_tree(root, {"app.py": "a = 2\nprecious = 0\n"})
    refused(agent.call("delete", "APP.py"), "unseen_change")
    done(agent.undo("App.py"))
    assert names(root) == ["App.py"]
    done(agent.undo("app.py"))
    assert (root / "App.py").read_text() == "a = 1\nprecious = 0\n"


@pytest.mark.parametrize("text", ["a = 1\n", "nothing like it\n"])
def test_a_recorded_command_that_changes_case_is_undone(home, root, text):
    write_tree(root, before := {"App.py": b"a = 1\n", "Src/b.py": b"b\n", "Src/c/d.py": b"d\n"})
    script = (
        "import os\n"
        "for old, new in [('App.py', 'app.py'), ('Src', 'src')]:\n"
        "    os.rename(old, 'aside'); os.rename('aside', new)\n"
        f"open('app.py', 'wb').write({text.encode()})\n"
    )
    assert home.run("run", "--", sys.executable, "-c", script, cwd=root).returncode == 0
    assert names(root) == ["app.py", "src/b.py", "src/c/d.py"]
    undone = ask(home, root, "undo")
    assert (undone["ok"], tree(root)) == (True, before), undone
