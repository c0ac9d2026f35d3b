"""Codex and Gemini CLI after only `ropewalk install`. The tests share one run of each host."""

import pytest

from tests.editors.nvim.driver import Neovim
from tests.harness.home import tree, wait_until
from tests.hosts.hooked import Hooked
from tests.servers.conftest import Scripted

CODE = "def f():\n    return 1\n\n\ndef g():\n    return 2\n"


@pytest.fixture(scope="module", params=["codex", "gemini"])
def lab(request):
    with Hooked(request.param) as lab:
        lab.ropewalk("install", lab.host)
        yield lab


@pytest.fixture(scope="module")
def model(lab):
    with lab.start(*lab.unasked, *lab.adding) as running:
        running.result()
        yield running


@pytest.mark.parametrize("name", ["journalled.py", "ignored.local"])
def test_an_edit_is_journalled_and_can_be_undone(lab, model, name):
    file = lab.file(name, CODE)
    assert "Ropewalk" not in model.call(*lab.edit(name, "    return 1", "    return 11"))
    assert file.read_text() == CODE.replace("1", "11")
    assert lab.log()[-1]["agent"] == lab.host
    file.write_text(file.read_text() + "# mine\n")
    lab.undo_last()
    assert file.read_text() == CODE + "# mine\n"


def test_a_miss_is_diagnosed_and_claims_no_later_change(lab, model):
    file, before = lab.file("missed.py", CODE), lab.log()
    told = model.call(*lab.edit("missed.py", "def gg():", "def h():"))
    assert "5\tdef g():" in told
    assert file.read_text() == CODE
    file.write_text(CODE + "# mine\n")
    model.call(*lab.shell("true"))
    assert lab.log() == before


def test_new_syntax_errors_are_told(lab, model):
    lab.file("broken.py", CODE)
    assert "broken.py, line 6" in model.call(*lab.edit("broken.py", "    return 2", "    x = (2"))
    assert "new/b.py, line 1" in model.call(*lab.write("new/b.py", "x = ("))
    lab.undo_last()
    assert not (lab.root / "new/b.py").exists()


def test_an_edit_on_disk_is_merged_into_an_unsaved_buffer(lab, model):
    file = lab.file("unsaved.txt", "one\ntwo\nthree\n")
    with Neovim(lab.home, lab.root) as nvim:
        nvim.open(file)
        nvim.command("normal! Gotyped")
        nvim.settle()
        model.call(*lab.edit("unsaved.txt", "one", "ONE"))
        wait_until(lambda: nvim.lines() == ["ONE", "two", "three", "typed"])
        assert file.read_text() == "ONE\ntwo\nthree\n"
        assert "unsaved.txt" in str(lab.log()[-1])
        nvim.command("write")
    assert file.read_text() == "ONE\ntwo\nthree\ntyped\n"


def test_a_shell_change_is_undone_around_a_later_edit(lab, model):
    edited, removed = lab.file("shell/a.txt", "one\ntwo\nthree\n"), lab.file("gone.txt", "x\n")
    command = "sed -i s/one/ONE/ a.txt && rm ../gone.txt"
    model.call(*lab.shell(command, "shell"))
    assert edited.read_text().startswith("ONE") and not removed.exists()
    assert command in lab.ropewalk("log")
    edited.write_text(edited.read_text() + "mine\n")
    lab.undo_last()
    assert (edited.read_text(), removed.read_text()) == ("one\ntwo\nthree\nmine\n", "x\n")


def test_changes_in_an_added_folder_can_be_undone(lab, model):
    added = lab.folder / "added"
    model.call(*lab.write(str(added / "new/a.txt"), "one"))
    model.call(*lab.shell("cp new/a.txt b.txt", str(added)))
    assert tree(added) == {"new/a.txt": b"one\n", "b.txt": b"one\n"}
    for operation in lab.home.json("log", cwd=added):
        lab.home.run("undo", str(operation["id"]), cwd=added)
    assert tree(added) == {}


def test_a_patch_in_a_shell_command_is_journalled_once(lab, model):
    if lab.is_codex:  # which takes it out of the command
        call = lab.shell(f"apply_patch <<'EOF'\n{lab.write('inner.txt', 'x')[1]}EOF")
    else:  # which looks for a bare name in the whole project
        lab.file("deep/inner.txt", "y\n")
        call = lab.edit("inner.txt", "y", "x")
    before = lab.log()
    model.call(*call)
    assert lab.changed_since(before) == [["inner.txt" if lab.is_codex else "deep/inner.txt"]]


def test_a_denied_path_is_neither_changed_nor_shown(lab, model):
    before = tree(lab.root / "locked"), lab.log()
    model.call(*lab.edit("locked/a.txt", "locked word", "changed"))
    shown = lab.file("shown.txt", "hidden word\n")
    for name in ("hidden/a.txt", "a.hidden", shown.name):
        told = model.call(*lab.edit(name, "hidden word\nand a second line", "x"))
        assert ("1\thidden word" in told) == (name == shown.name)
    assert (tree(lab.root / "locked"), lab.log()) == before


def test_a_refused_command_claims_nothing_and_hides_nothing(lab, model):
    file, before = lab.file("refused.txt", "one\n"), lab.log()
    model.call(*lab.shell("truncate -s 0 refused.txt"))
    lab.file("the person's.txt", "mine\n")
    model.call(*lab.shell("echo two >> $(echo refused).txt; false"))
    assert file.read_text() == "one\ntwo\n"
    assert lab.changed_since(before) == [["refused.txt"]]


def test_parallel_calls_are_each_journalled(lab, model):
    before, names = lab.log(), [f"parallel{n}.txt" for n in range(6)]
    calls = [lab.write(n, "x") if n < "parallel3" else lab.shell(f"echo x > {n}") for n in names]
    model.send(*calls[::2], *calls[1::2])
    model.result()
    assert sorted(lab.changed_since(before)) == [[name] for name in names]


def test_ropewalks_own_deny_list_holds(lab, model):
    file, settings = lab.file("listed.txt", "one\n"), lab.home.path / "settings.toml"
    settings.write_text(f'deny = ["{file}"]\n')
    told = model.call(*lab.edit("listed.txt", "one", "two"))
    settings.unlink()
    assert "listed under `deny`" in told and file.read_text() == "one\n"


def test_the_companions_join_the_run_and_obey_the_hosts_paths(lab, model):
    lab.wait_for_companions(model.call)
    file = lab.file("open.txt", "open word\n")
    kept = [tree(lab.root / name) for name in ("locked", "hidden")]
    for call in (
        lab.companion("delete", path="locked/a.txt"),
        lab.companion("delete", path="locked"),
        lab.companion("move", path="hidden", to="shown"),
        lab.companion("move", path="a.hidden", to="a.txt"),
        lab.companion("move", path="open.txt", to="locked/b.txt"),
        lab.companion("replace", old="locked word", new="x"),
    ):
        assert ("sandbox" if lab.is_codex else "emini") in model.call(*call), call
    assert "n word" not in model.call(*lab.companion("replace", old="hidden w", new="x"))
    assert [tree(lab.root / name) for name in ("locked", "hidden")] == kept
    assert (lab.root / "a.hidden").read_text() == "hidden word\n"
    model.call(*lab.companion("replace", old="open word", new="new word"))
    model.call(*lab.companion("move", path="open.txt", to="moved.txt"))
    assert (lab.root / "moved.txt").read_text() == "new word\n" and not file.exists()
    model.call(*lab.write("last.txt", "x"))
    assert len({(each["agent"], each["session"]) for each in lab.log()[-3:]}) == 1


def test_rename_and_references_obey_the_hosts_paths(lab, model, tmp_path):
    lab.wait_for_companions(model.call)
    file = lab.file("named.py", "def total(a):\n    pass\ndef kept():\n    pass\n")
    uses = [lab.file(f"{folder}/user.py", "kept()  # total\n") for folder in ("locked", "hidden")]
    Scripted(lab.home, tmp_path / "server")
    try:
        found = model.call(*lab.companion("references", path="named.py", symbol="kept"))
        assert "locked/user.py" in found and "hidden/" not in found
        uses[1].write_text("# total\n")
        model.call(*lab.companion("rename", path="named.py", symbol="kept", new_name="k"))
        told = model.call(*lab.companion("rename", path="named.py", symbol="total", new_name="t"))
        assert "locked/user.py:1" in told and "hidden/" not in told
    finally:
        (lab.home.path / "settings.toml").unlink()
    assert file.read_text() == "def t(a):\n    pass\ndef kept():\n    pass\n"


def test_a_killed_daemon_is_started_again(lab, model):
    file = lab.file("killed.txt", "one\n")
    lab.home.kill()
    model.call(*lab.edit("killed.txt", "one", "two"))
    assert file.read_text() == "two\n"
    lab.undo_last()
    assert file.read_text() == "one\n"
