"""What a shell command changes is one entry, which can be reviewed and undone."""

import os
import shutil
import sqlite3

import pytest
import zstandard

from tests.harness.agents import Agent, done, refused
from tests.harness.commands import Shell, picture, sh
from tests.harness.git import commit_all, git
from tests.harness.history import ask, listed
from tests.harness.home import write_tree
from tests.harness.lsp import PluginEditor

COMMANDS = [
    "sed -i s/1/one/ a.txt b.txt src/deep/crlf.txt",
    "sed -i.bak s/one/1/ latin.txt",
    "rm a.txt image.png link src/deep/empty",
    "rm -r src",
    "mv a.txt c.txt",
    "mv a.txt b.txt",
    "mv a.txt t && mv b.txt a.txt && mv t b.txt",
    "mkdir -p x/y && mv src image.png x/y/",
    "mv a.txt c.txt && echo more >> c.txt && chmod +x c.txt",
    "chmod 755 a.txt && chmod 444 b.txt",
    "echo more >> link",
    "ln -sf b.txt link && ln -s nowhere dangling",
    "rm link && echo file > link && rm b.txt && ln -s a.txt b.txt",
    "mkdir -p new/inner && echo 1 > new/inner/é && touch 'new/a b' && cp image.png new/",
    "printf '\\0\\377' >> image.png && printf 'x\\0' >> utf16.txt",
    "cp image.png a.txt && echo text > image.png",
    "python3 -c \"import pathlib; [p.write_bytes(p.read_bytes().upper()) for p in pathlib.Path().glob('*.t*')]\"",
    "cp -p a.txt t && sed s/a/z/ t > a.txt && touch -r t a.txt && rm t",
]


@pytest.mark.parametrize("in_repository", [True, False])
@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_is_one_change_that_can_be_undone_and_redone(shell, command, in_repository):
    root = shell.root
    if in_repository:
        commit_all(root)
    sh(root, "echo uncommitted >> a.txt")
    before, folders = picture(root), sh(root, "find . -name .git -prune -o -type d -print | sort")
    operation = shell.run(command)["operation"]
    after = picture(root)
    assert [(e["id"], e["command"], e["agent"]) for e in shell.log()] == [
        (operation, command, "robot")
    ]
    redo = shell.undo(id=operation)["operation"]
    assert picture(root) == before != after
    assert sh(root, "find . -name .git -prune -o -type d -print | sort") == folders
    shell.undo(id=redo)
    assert picture(root) == after
    shell.undo(path=str(root))
    assert picture(root) == before


@pytest.mark.parametrize("command", [c for c in COMMANDS if "utf16" not in c and "upper" not in c])
def test_its_diff_suits_git_apply(shell, command, tmp_path):
    shutil.copytree(shell.root, copy := tmp_path / "copy", symlinks=True)
    operation = shell.run(command)["operation"]
    diff = ask(shell.home, shell.root, "diff", id=operation, asStored=True)["diff"]
    (tmp_path / "patch").write_bytes(diff.encode(errors="surrogateescape"))
    git(copy, "apply", tmp_path / "patch")
    for folder in (copy, shell.root):
        commit_all(folder)
    assert git(copy, "rev-parse", "HEAD^{tree}") == git(shell.root, "rev-parse", "HEAD^{tree}")


def test_a_command_that_changes_nothing_leaves_no_entry(shell):
    command = "cat a.txt; touch b.txt; cp a.txt t; mv t a.txt; mkdir build; echo x > build/o; echo > x.log"
    assert shell.run(command) == {"ok": True, "text": ""}
    assert shell.log() == []


def test_its_command_is_shown_as_text_wherever_it_is_listed(home, shell):
    command = "sed -i s/1/one/ a.txt # \x1b[2J\ndiff --git a/x b/x"
    with shell.running(command):
        sh(shell.root, "sed -i s/1/one/ a.txt")
    shown = "$ sed -i s/1/one/ a.txt # \\x1b[2J\\ndiff --git a/x b/x"
    for arguments in (["log"], ["diff"], ["diff", shell.answer["operation"]]):
        output = home.run(*arguments, cwd=shell.root).stdout
        assert shown in output
        git(shell.root, "apply", "--reverse", "--check", input=output) if "@@" in output else None
    with PluginEditor(home) as editor:
        file = listed(editor, shell.root)["a.txt"]
        assert file["commands"] == file["hunks"][0]["commands"] == [shown[2:]]
    assert ask(home, shell.root, "accept")["ok"]
    assert (shell.log()[0]["status"], ask(home, shell.root, "diff")["diff"]) == ("kept", "")


def test_it_is_undone_around_a_later_edit_and_by_the_agent_itself(home, shell):
    agent = Agent(home, shell.root, "exact", session=shell.session)
    done(agent.read("a.txt"))
    done(agent.replace("a.txt", "a 0\n", "edited\n"))
    shell.run("sed -i 's/a 5/shell/' a.txt && mv a.txt moved.txt")
    sh(shell.root, "echo person >> moved.txt")
    done(agent.undo("moved.txt"))
    assert sh(shell.root, "sed -n '1p;6p;$p' a.txt") == "edited\na 5\nperson\n"
    shell.undo()
    assert sh(shell.root, "sed -n '1p;6p;$p' a.txt") == "a 0\na 5\nperson\n"


def test_a_binary_file_that_changed_since_is_a_conflict_and_stays_unreadable(home, shell):
    agent = Agent(home, shell.root, "exact", session=shell.session)
    shell.run("printf 'x\\n\\0\\n' >> image.png")
    sh(shell.root, "cp image.png ../was && sed -i 1s/PNG/GIF/ image.png")
    assert ask(home, shell.root, "undo")["code"] == "undo_conflict"
    sh(shell.root, "cp ../was image.png")
    assert "\0" not in done(agent.undo("image.png")).text
    shell.run("rm image.png")
    assert "\0" not in done(agent.undo("image.png")).text
    refused(agent.read("image.png"), "binary_file")


def test_the_answer_has_only_the_syntax_errors_that_the_command_brought_in(shell):
    write_tree(shell.root, {"old.py": "def broken(:\n    pass\n\n\nx = 1\n"})
    answer = shell.run(
        "sed -i 's/main()/main(/' src/app.py; sed -i s/1/2/ old.py; echo '{' > n.json"
    )
    assert {os.path.basename(error["path"]) for error in answer["syntax_errors"]} == {
        "app.py",
        "n.json",
    }
    assert "New syntax error in src/app.py, line 1" in answer["text"]


@pytest.mark.parametrize("in_repository", [True, False])
def test_a_file_does_not_come_or_go_because_the_ignore_rules_change(shell, in_repository):
    if in_repository:
        commit_all(shell.root)
    write_tree(shell.root, {"x.log": "log\n", "build/deep/out": "out\n"})
    before = picture(shell.root)
    shell.run("echo src/ > .gitignore; echo a.txt >> .gitignore")
    assert shell.changed() == {".gitignore"}
    shell.run("echo more >> build/deep/out; echo more >> a.txt; sed -i '$d' a.txt")
    assert shell.changed() == {"build/deep/out"}
    shell.undo()
    assert picture(shell.root) == before


def stored_bytes(home):
    """All that is in the daemon's folder, and all that it holds compressed."""
    home.stop()
    found = b"".join(path.read_bytes() for path in home.path.iterdir() if path.is_file())
    for name, query in [("copies", "packed FROM copies"), ("journal", "copy FROM transitions")]:
        for (packed,) in sqlite3.connect(home.path / f"{name}.sqlite").execute(f"SELECT {query}"):
            found += zstandard.decompress(packed) if packed else b""
    return found


def test_secrets_are_never_copied(own_home, project):
    key = "-----BEGIN PRIVATE KEY-----\nhush-key\n"
    write_tree(project, {".env": "A=hush-env\n", "notes": key, "vault/x": "hush-denied\n"})
    write_tree(project, {".env.log": "hush-ignored\n"})
    (own_home.path / "settings.toml").write_text(f'deny = ["{project}/vault/**"]\n')
    shell = Shell(own_home, project)
    shell.run("cp .env copy.txt; mv .env.log moved.txt; rm notes vault/x; echo 1 >> a.txt")
    assert shell.changed() == {"a.txt"}
    assert "cannot be undone" in shell.answer["text"] and "protected" in shell.answer["text"]
    shell.run("echo B=hush-typed >> .env; echo 1 >> b.txt")
    shell.undo()
    stored = stored_bytes(own_home)
    assert b"return 1" in stored and b"hush" not in stored


def test_a_change_too_large_to_keep_is_reported(home, shell):
    sh(shell.root, "truncate -s 40M huge")
    before = picture(shell.root)
    answer = shell.run("rm huge a.txt")
    assert answer["text"] == "Not recorded, so it cannot be undone: huge (too large to keep)."
    assert "huge  (not recorded: too large to keep)" in home.run("log", cwd=shell.root).stdout
    assert "Not recorded, so not undone: huge." in shell.undo(id=answer["operation"])["text"]
    assert picture(shell.root) == {name: each for name, each in before.items() if name != "huge"}
    operation = shell.run("truncate -s 40M huge")["operation"]
    assert "not undone: huge." in ask(home, shell.root, "undo", id=operation)["text"]


def test_many_files_and_more_events_than_the_system_queues(shell):
    write_tree(shell.root, {f"many/{n // 50}/{n}": f"{n}\n" for n in range(700)})
    before = picture(shell.root)
    with shell.running():
        sh(shell.root, "find many -type f | xargs sed -i s/$/x/; rm -r many/3")
        pid = shell.home.status()["pid"]
        sh(
            shell.root,
            f"kill -STOP {pid}; seq 20000 | sed s/$/.log/ | xargs touch; rm *.log b.txt; kill -CONT {pid}",
        )
    assert len(shell.changed()) == 701
    shell.undo()
    assert picture(shell.root) == before


def test_a_hosts_own_tool_is_confined_to_its_paths(shell):
    write_tree(shell.root, {"x.log": "old\n"})
    paths = [str(shell.root / name) for name in ("x.log", "new/file")]
    with shell.running("*** Begin Patch", paths=paths, tool="apply_patch"):
        sh(shell.root, "echo new > x.log; mkdir new; echo 1 > new/file; echo person >> a.txt")
    assert shell.changed() == {"x.log", "new/file"}
    assert [(e["tool"], "command" in e) for e in shell.log()] == [("apply_patch", False)]
    shell.undo()
    assert sh(shell.root, "cat x.log; tail -1 a.txt; ls -d n* || true") == "old\nperson\n"


def test_a_worktree_that_the_root_ignores_is_recorded_when_the_command_runs_there(shell):
    commit_all(shell.root)
    git(shell.root, "worktree", "add", "-q", "build/tree")
    with shell.running("rm a.txt", cwd=str(shell.root / "build/tree")):
        sh(shell.root, "rm build/tree/a.txt")
    assert shell.changed() == {"build/tree/a.txt"}


@pytest.mark.parametrize(
    ("making", "is_recorded"), [(["worktree", "add"], True), (["clone", "."], False)]
)
def test_outside_the_roots_only_their_own_worktree_is_recorded(shell, making, is_recorded):
    commit_all(shell.root)
    git(shell.root, *making, "-q", outside := shell.root.parent / "outside")
    with shell.running("rm a.txt", cwd=str(outside)):
        sh(outside, "rm a.txt")
    assert bool(shell.changed()) == is_recorded


@pytest.mark.parametrize(
    "command",
    [
        "rm -r src; echo file > src",
        "rm b.txt; mkdir b.txt; echo file > b.txt/x",
        "rm -r src/deep; ln -s nowhere src/deep",
        "mv src lib; ln -s lib src",
        "rm -r src; mkdir -p lib/deep; echo other > lib/app.py; ln -s lib src",
        "mv src/app.py t; rm -r src; mv t src",
        "mv b.txt t; mkdir b.txt; mv t b.txt/x",
        "rm link; mkdir link; echo file > link/x",
        "rm b.txt; mkdir b.txt; ln -s ../src b.txt/x",
    ],
)
def test_a_folder_becomes_a_file_or_a_symlink_or_back(shell, command):
    before = picture(shell.root)
    shell.run(command)
    shell.run("rm a.txt")
    shell.undo()
    assert picture(shell.root) == before


@pytest.mark.parametrize(
    "command",
    [
        "ln -s loop loop",
        "ln -s one two; ln -s two one",
        "ln -sfn link link",
        "ln -s a.txt/x odd",
        "ln -s ../outside.txt out",
        "ln -sfn .. link",
        "ln -s .git/config settings",
        "rm b.txt; ln -s ../outside.txt b.txt",
    ],
)
def test_a_symlink_is_undone_and_redone_wherever_it_leads(home, shell, command):
    (outside := shell.root.parent / "outside.txt").write_text("outside\n")
    before = picture(shell.root)
    shell.run(f"{command}; echo more >> a.txt")
    after = picture(shell.root)
    assert "more" in home.run("diff", cwd=shell.root).stdout
    undone = shell.undo()
    assert picture(shell.root) == before
    shell.undo(id=undone["operation"])
    assert picture(shell.root) == after
    assert outside.read_text() == "outside\n"


def test_the_agent_is_not_told_the_names_of_protected_files(own_home, project):
    write_tree(project, {"vault/merger.txt": "x", "vault/.env": "A=1"})
    (own_home.path / "settings.toml").write_text(f'deny = ["{project}/vault/*.txt"]\n')
    shell = Shell(own_home, project)
    told = shell.run("rm -r vault a.txt")["text"]
    assert told == "Not recorded, so it cannot be undone: 2 protected files."
    assert "vault/merger.txt" in own_home.run("log", cwd=project).stdout
    undone = own_home.connect(project, session=shell.session).call("undo", {})
    assert undone.ok and "not undone: 2 protected files." in undone.text
    assert "merger" not in undone.text
