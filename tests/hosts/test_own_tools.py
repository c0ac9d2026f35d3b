"""Claude Code, opencode and pi after only `ropewalk install`. Each host runs once for them all."""

import os
import re
import signal

import pytest

from tests.editors.nvim.driver import Neovim
from tests.harness.git import commit_all
from tests.harness.home import tree, wait_until, write_tree
from tests.hosts.own_tools import HOSTS, OwnTools
from tests.servers.conftest import Scripted

CODE = "def f():\n    return 1\n\n\ndef g():\n    return 2\n"


@pytest.fixture(scope="module", params=HOSTS)
def lab(request):
    with OwnTools(request.param) as lab:
        write_tree(lab.root, {"locked/a.txt": "locked word\n", "hidden/a.txt": "hidden word\n"})
        commit_all(lab.root)
        lab.ropewalk("install", lab.host)
        yield lab


@pytest.fixture(scope="module")
def model(lab):
    with lab.start(*lab.unasked) as running:
        running.result()
        yield running


@pytest.fixture
def seen(lab, model):
    """Makes a file, and has the model read it."""

    def make(name, content):
        write_tree(lab.root, {name: content})
        model.call(*lab.read(name))
        return lab.root / name

    return make


def test_an_edit_is_journalled_and_can_be_undone(lab, model, seen):
    file = seen("journalled.py", CODE)
    model.call(*lab.edit(file, "return 1", "return 11"))
    assert file.read_text() == CODE.replace("1", "11")
    operation = lab.log()[-1]
    assert operation["agent"] == lab.host
    file.write_text(file.read_text() + "# mine\n")
    lab.ropewalk("undo", operation["id"])
    assert file.read_text() == CODE + "# mine\n"


def test_a_miss_is_diagnosed(lab, model, seen):
    file = seen("missed.py", CODE)
    told = model.call(*lab.edit(file, "    return  2", "    return 3"))
    assert "Spacing" in told and "6\t    return 2" in told
    assert file.read_text() == CODE


def test_new_syntax_errors_are_told(lab, model, seen):
    file = seen("broken.py", CODE)
    assert "syntax error in broken.py, line 6" in model.call(*lab.edit(file, "n 2", "n (2"))
    assert "syntax error in new/b.py, line 1" in model.call(*lab.write("new/b.py", "x = (\n"))
    lab.ropewalk("undo", lab.log()[-1]["id"])
    assert not (lab.root / "new").exists()


@pytest.mark.parametrize("text", [b"\xef\xbb\xbfa\r\nb\r\nc\r\n", b"a\r\nb\nc\r\nd\r\n"])
def test_the_rest_of_a_file_keeps_its_bytes(lab, model, seen, text):
    file = seen(f"form{len(text)}.txt", text)
    model.call(*lab.edit(file, "a", "A"))
    model.call(*lab.edit(file, "c", "C"))
    assert file.read_bytes() == text.replace(b"a", b"A").replace(b"c", b"C")


def test_a_write_over_an_unseen_change_is_refused_until_it_is_read(lab, model, seen):
    file = seen("overwritten.py", CODE)
    file.write_text(CODE + "# mine\n")
    assert " since " in model.call(*lab.write(file, "x = 1\n"))
    assert file.read_text() == CODE + "# mine\n"
    model.call(*lab.read(file))
    model.call(*lab.write(file, "x = 1\n# mine\n"))
    assert file.read_text() == "x = 1\n# mine\n"


def test_an_unsaved_buffer_is_read_edited_and_written(lab, model, seen):
    file = seen("unsaved.txt", "one\ntwo\n")
    with Neovim(lab.home, lab.root) as nvim:
        nvim.open(file)
        nvim.command("normal! Gothree\rfour")
        nvim.settle()
        page = model.call(*lab.read(file, offset=4, limit=1))
        assert "four" in page and "three" not in page
        assert "three" in model.call(*lab.read(file))
        assert "only in the buffer" in model.call(*lab.edit(file, "three", "THREE"))
        model.call(*lab.edit(file, "one", "ONE"))
        assert nvim.lines() == ["ONE", "two", "THREE", "four"]
        model.call(*lab.write(file, "all new\n"))
        assert (nvim.lines(), file.read_text()) == (["all new"], "one\ntwo\n")
    wait_until(lambda: not lab.home.status()["editors"])
    assert "two" in model.call(*lab.read(file))


def test_a_buffer_without_a_file_is_overwritten_only_once_it_was_shown(lab, model):
    with Neovim(lab.home, lab.root) as nvim:
        nvim.open(lab.root / "never_saved.txt")
        nvim.command("normal! ityped")
        nvim.settle()
        told = model.call(*lab.read("never_saved.txt"))
        if lab.host == "opencode":  # whose read needs the file
            assert "only in an editor" in told
            told = model.call(*lab.write("never_saved.txt", "new\n"))
            assert nvim.lines() == ["typed"]
        assert "typed" in told
        model.call(*lab.edit("never_saved.txt", "typed", "edited"))
        assert nvim.lines() == ["edited"]


def test_a_large_unsaved_text_is_read_by_the_page(lab, model, seen):
    file = seen("large.txt", "".join(f"{n:05} {'x' * 250}\n" for n in range(1, 20_001)))
    with Neovim(lab.home, lab.root) as nvim:
        nvim.open(file)
        nvim.command("normal! 15000GItyped ")
        nvim.settle()
        page = model.call(*lab.read(file, offset=15_000))
    last = int(re.findall(r"(\d{5}) x", page)[-1])
    assert "typed 15000" in page and re.search(f"offset.{last + 1}", page)


def test_a_saved_buffer_follows_the_edit(lab, model, seen):
    file = seen("saved.txt", "one\n")
    with Neovim(lab.home, lab.root) as nvim:
        nvim.open(file)
        model.call(*lab.edit(file, "one", "two"))
        assert (nvim.lines(), nvim.option("modified"), file.read_text()) == (["two"], 0, "two\n")


def test_the_hosts_rules_hold_also_for_unsaved_text(lab, model):
    locked, hidden = lab.root / "locked/a.txt", lab.root / "hidden/a.txt"
    with Neovim(lab.home, lab.root) as nvim:
        for file in (locked, hidden):
            nvim.open(file)
            nvim.command("normal! Gotyped")
        nvim.settle()
        model.call(*lab.read(locked))
        for old in ("locked", "typed"):
            model.call(*lab.edit(locked, old, "changed"))
        model.call(*lab.write(locked, "changed\n"))
        assert nvim.lines(locked) == ["locked word", "typed"]
        told = model.call(*lab.read(hidden)) + model.call(*lab.edit(hidden, "hidden  wor", "x"))
        assert "word" not in told and "typed" not in told
    assert locked.read_text() == "locked word\n"


def test_a_secret_file_is_left_to_the_host(lab, model, seen):
    file, before = seen(".netrc", "password one\n"), lab.log()
    model.call(*lab.edit(file, "one", "two"))
    assert (file.read_text(), lab.log()) == ("password two\n", before)


def test_parallel_edits_of_a_file_that_is_left_to_the_host_all_land(lab, model, seen):
    file = seen("parallel/.netrc", "".join(f"key{n}\n" for n in range(8)))
    model.send(*(lab.edit(file, f"key{n}", f"new{n}") for n in range(8)))
    model.result()
    assert file.read_text() == "".join(f"new{n}\n" for n in range(8))


def test_an_edit_shows_nothing_of_a_file_that_may_not_be_read(lab, model):
    write_tree(lab.root, {"unread/a.txt": "key = private\nvalue\n"})
    for call in (
        lab.edit("unread/a.txt", "key = privatX", "x"),
        lab.edit("unread/a.txt", "value", "other"),
        lab.write("unread/a.txt", "new\n"),
    ):
        assert "private" not in model.call(*call)
    if lab.host != "claude":  # which wants to have read a file that it changes
        assert (lab.root / "unread/a.txt").read_text() == "new\n"
        assert [each["files"][0]["path"][-12:] for each in lab.log()[-2:]] == ["unread/a.txt"] * 2


def test_ropewalks_own_deny_list_holds(lab, model, seen):
    file = seen("listed.txt", "one\n")
    settings = lab.home.path / "settings.toml"
    settings.write_text(f'deny = ["{file}"]\n')
    told = [model.call(*call) for call in (lab.edit(file, "one", "two"), lab.read(file))]
    settings.unlink()
    assert all("listed under `deny`" in each for each in told)
    assert file.read_text() == "one\n"


def test_a_shell_change_is_undone_around_a_later_edit_of_the_persons(lab, model):
    write_tree(lab.root, {"shell/a.py": CODE, "shell/b.txt": "b\n"})
    command = "sed -i 's/return 1/return (1/' shell/a.py && rm shell/b.txt; echo c > shell/c.txt"
    assert "syntax error in shell/a.py, line 2" in model.call(*lab.shell(command))
    assert command in lab.ropewalk("log", "--limit", 1)
    file = lab.root / "shell/a.py"
    file.write_text(file.read_text() + "# mine\n")
    lab.ropewalk("undo", lab.log()[-1]["id"])
    assert tree(lab.root / "shell") == {"a.py": f"{CODE}# mine\n".encode(), "b.txt": b"b\n"}


def test_a_command_that_fails_is_recorded_too(lab, model):
    write_tree(lab.root, {"failing.txt": "one\n"})
    model.call(*lab.shell("mv failing.txt failed.txt; exit 3"))
    wait_until(lambda: "exit 3" in lab.ropewalk("log", "--limit", 1))
    lab.ropewalk("undo", lab.log()[-1]["id"])
    assert [file.name for file in lab.root.glob("fail*")] == ["failing.txt"]


def test_the_companions_are_offered_beside_the_hosts_tools(lab, model):
    write_tree(lab.root, {"src/a.txt": "apple\n", "src/b.txt": "an apple\n", "src/c.txt": "c\n"})
    assert "2" in model.call(*lab.companion("replace", old="apple", new="pear", path="src"))
    model.call(*lab.companion("delete", path="src/c.txt"))
    model.call(*lab.companion("move", path="src", to="lib"))
    assert tree(lab.root / "lib") == {"a.txt": b"pear\n", "b.txt": b"an pear\n"}
    assert [each["agent"] for each in lab.log()[-3:]] == [lab.host] * 3


def test_what_a_companion_makes_follows_the_hosts_umask(lab, model):
    write_tree(lab.root, {"whole.py": CODE})
    model.call(*lab.companion("move", path="whole.py", symbol="g", to="parts/g.py"))
    modes = [(lab.root / each).stat().st_mode & 0o777 for each in ("parts", "parts/g.py")]
    assert modes == [0o750, 0o640]


def test_the_companions_obey_the_hosts_rules(lab, model):
    write_tree(lab.root, {"free.txt": "locked\n"})
    model.call(*lab.read("locked/a.txt"))
    before = lab.log()
    for call in (
        lab.companion("replace", old="locked", new="open", glob="*.txt"),
        lab.companion("replace", old="hidden", new="x", path="hidden/a.txt", dry_run=True),
        lab.companion("replace", old="hidden", new="x", path="hidden/a.txt", expect=5),
        lab.companion("search", query="hidden", path="hidden/a.txt"),
        lab.companion("move", path="hidden", to="shown"),
        lab.companion("move", path="free.txt", to="locked/free.txt"),
        lab.companion("move", path="locked", to="open"),
        lab.companion("delete", path="locked/a.txt"),
    ):
        told = model.call(*call)
        assert "word" not in told and re.search("denied|Denied|rule", told), told
    assert (lab.log(), tree(lab.root / "locked")) == (before, {"a.txt": b"locked word\n"})


def test_search_and_replace_pass_over_what_the_host_hides(lab, model):
    hidden = {f"both/hidden/{n}.txt": "needle key\n" * 100 for n in range(5)}
    write_tree(lab.root, {"both/a.txt": "needle a\n", "both/z.txt": "z\n", **hidden})
    with Neovim(lab.home, lab.root) as nvim:
        nvim.open(lab.root / "both/z.txt")
        nvim.command("normal! Goneedle typed")
        nvim.settle()
        found = model.call(*lab.companion("search", query="needle"))
    assert "2 matches in 2 files" in found and "needle typed" in found and "hidden" not in found
    listed = model.call(*lab.companion("search", path="both"))
    assert "both/z.txt" in listed and "hidden" not in listed
    wait_until(lambda: not lab.home.status()["editors"])
    told = model.call(*lab.companion("replace", old="needle", new="pin"))
    assert "1 match in 1 file" in told and "hidden" not in told
    assert {name: (lab.root / name).read_text() for name in hidden} == hidden


def test_rename_and_references_obey_the_hosts_rules(lab, model, tmp_path):
    use = "from named import total, kept\n\ntotal(kept())\n"
    files = {"named.py": "def total(a):\n    pass\ndef kept():\n    pass\n", "user.py": use}
    files |= {"locked/user.py": "kept()\n", "hidden/total.md": "total\n", "hidden/b.py": "kept()\n"}
    write_tree(lab.root, files)
    Scripted(lab.home, tmp_path / "server")
    try:
        found = model.call(*lab.companion("references", path="named.py", symbol="kept"))
        assert "locked/user.py" in found and "hidden" not in found
        (lab.root / "hidden/b.py").unlink()
        told = model.call(*lab.companion("rename", path="named.py", symbol="kept", new_name="k"))
        assert re.search("denied|Denied|rule", told), told
        told = model.call(*lab.companion("rename", path="named.py", symbol="total", new_name="t"))
        assert "in 2 files" in told and "hidden" not in told
    finally:
        (lab.home.path / "settings.toml").unlink()
        (lab.root / "locked/user.py").unlink()
    assert (lab.root / "user.py").read_text() == use.replace("total", "t")


def test_no_error_is_told_of_a_file_that_the_host_hides(lab, model, seen, tmp_path):
    library = "".join(f"def {name}():\n    pass\n" for name in ("first", "second", "third"))
    uses = "from called import first, second, third\nfirst()\nsecond()\nthird()\n"
    write_tree(lab.root, {"caller.py": uses, "hidden/caller.py": uses})
    Scripted(lab.home, tmp_path / "server")
    calls = [
        lab.edit(seen("called.py", library), "def first", "def one"),
        lab.companion("replace", old="def second", new="def two", path="called.py"),
    ]
    # In the other two hosts, no rule for reading binds the shell.
    calls += [lab.shell("sed -i 's/def third/def three/' called.py")] * (lab.host == "claude")
    try:
        for call in calls:
            told = model.call(*call)
            assert "New error in caller.py" in told and "hidden/" not in told, told
    finally:
        (lab.home.path / "settings.toml").unlink()
        (lab.root / "hidden/caller.py").unlink()


def test_a_companion_can_insist(lab, model, seen):
    file = seen("insisted.txt", "one\n")
    file.write_text("one\nmine\n")
    assert '"insist": "seen"' in model.call(*lab.companion("delete", path=file.name))
    assert file.exists()
    model.call(*lab.companion("delete", path=file.name, insist="seen"))
    assert not file.exists()


def test_a_killed_daemon_is_started_again(lab, model, seen):
    file = seen("killed.txt", "one\n")
    lab.home.kill()
    model.call(*lab.edit(file, "one", "two"))
    assert file.read_text() == "two\n"
    lab.ropewalk("undo", lab.log()[-1]["id"])
    assert file.read_text() == "one\n"


def test_a_suspended_daemon_leaves_the_edit_to_the_host_and_does_not_repeat_it(lab, model, seen):
    file, pid = seen("suspended.txt", "one\n"), lab.home.status()["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        model.call(*lab.edit(file, "one\n", "one\ntwo\n"))
        model.call(*lab.edit(file, "two\n", "two\nthree\n"))
        assert file.read_text() == "one\ntwo\nthree\n"
    finally:
        os.kill(pid, signal.SIGCONT)
    # The adapter comes back once the daemon is prompt, which on a busy machine may take a while.
    wait_until(lambda: "nearest" in model.call(*lab.edit(file, "one\ntwo\nthree 3", "3")), 120)
    assert "Edited suspended.txt" in model.call(*lab.edit(file, "three", "3"))
    assert file.read_text() == "one\ntwo\n3\n"
