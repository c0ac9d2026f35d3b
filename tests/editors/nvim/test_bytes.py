"""Files come out byte for byte, whether the plugin saves them or the person does."""

import codecs

import pytest

from tests.editors.nvim.steps import opened, press, replace, try_replace

BOM = codecs.BOM_UTF8
LATE_NUL = b"x" * 9000 + b"\na\0b two\n"
CASES = {
    "crlf": (b"one\r\ntwo\r\n", "two", "2\n3", b"one\r\n2\r\n3\r\n"),
    "mixed endings": (b"one\r\ntwo\nthree\r\n", "three", "3", b"one\r\ntwo\n3\r\n"),
    "lone cr": (b"a\rb\ntwo\n", "b", "c", b"a\rc\ntwo\n"),
    "bom": (BOM + b"one\n", "one", "1", BOM + b"1\n"),
    "bom, crlf, no final newline": (BOM + b"a\r\nb", "b", "b\nc", BOM + b"a\r\nb\r\nc"),
    "no final newline": (b"one\ntwo", "two", "2", b"one\n2"),
    "final newline added": (b"one\ntwo", "two", "two\n", b"one\ntwo\n"),
    "final newline removed": (b"one\ntwo\n", "two\n", "two", b"one\ntwo"),
    "line appended": (b"a\n", "a\n", "a\nb\n", b"a\nb\n"),
    "blank line appended": (b"a\n", "a\n", "a\n\n", b"a\n\n"),
    "last line removed": (b"a\nb", "b", "", b"a\n"),
    "emptied": (b"a\nb\n", "a\nb\n", "", b""),
    "down to a newline": (b"a\n", "a", "", b"\n"),
    "empty": (b"", None, "first\n", b"first\n"),
    "empty, to no final newline": (b"", None, "first", b"first"),
    "empty, to a newline": (b"", None, "\n", b"\n"),
    "only a newline": (b"\n", None, "a\n", b"\na\n"),
    "emoji": ("🙂 é 👩‍💻 x\n".encode(), "💻 x", "🔬 y", "🙂 é 👩‍🔬 y\n".encode()),
    "combining mark": ("e\u0301\n".encode(), "\u0301", "\u0300", "e\u0300\n".encode()),
    "latin-1": (b"caf\xe9 one\n", "one", "über", b"caf\xe9 \xfcber\n"),
    "utf-16": ("\ufeffa\n".encode("utf-16-be"), "a", "é", "\ufeffé\n".encode("utf-16-be")),
    "nul": (LATE_NUL, "two", "2", LATE_NUL.replace(b"two", b"2")),
}


@pytest.mark.parametrize("saved", [True, False], ids=["saved", "unsaved"])
@pytest.mark.parametrize(("before", "old", "new", "after"), CASES.values(), ids=CASES)
def test_an_edit_in_the_buffer_is_exact(shared_nvim, agent, root, saved, before, old, new, after):
    nvim = shared_nvim
    file = opened(nvim, root / "file.txt", before)
    if not saved:
        nvim.command("setlocal modified nofixendofline")
    inode = file.stat().st_ino
    nvim.command("setlocal backupcopy=yes")  # so only a write by the daemon changes the inode
    if old is None:
        assert agent.call("edit", {"path": str(file), "appendContent": new}).ok
    else:
        replace(agent, file, old, new)
    if not saved:
        assert file.read_bytes() == before
        nvim.command("write")
    assert (file.read_bytes(), file.stat().st_ino) == (after, inode)
    assert not nvim.option("modified")


def test_an_ending_that_the_buffer_cannot_hold_goes_by_the_disk(nvim, home, root):
    agent = home.connect(root, "legacy", literal_line_endings=True)
    file = opened(nvim, root / "a.txt", b"a\r\nb\r\n")
    nvim.command("setlocal modified")
    assert try_replace(agent, file, "a", "a\nz").code == "unsaved_buffer"
    nvim.command("setlocal nomodified")
    replace(agent, file, "a", "a\nz")
    assert file.read_bytes() == b"a\nz\r\nb\r\n"
    assert nvim.lines() == ["a", "z\r", "b\r"]


def test_invalid_bytes_survive_and_bar_edits_to_unsaved_text(nvim, agent, root):
    file = opened(nvim, root / "a.txt", b"\xff one\n", "++bin")
    replace(agent, file, "one", "two")
    assert file.read_bytes() == b"\xff two\n"
    press(nvim, "omine<Esc>")
    assert try_replace(agent, file, "two", "2").code == "editor_lossy"
    press(nvim, "gg0x")
    replace(agent, file, "two", "2")
    assert nvim.text() == " 2\nmine\n"


def test_an_encoding_that_the_person_chose_outlasts_a_reload(nvim, agent, root):
    file = opened(nvim, root / "a.txt", "日本 one\n".encode("cp932"), "++enc=cp932")
    file.write_bytes("日本 two\n".encode("cp932"))
    replace(agent, file, "two", "語")
    assert file.read_bytes() == "日本 語\n".encode("cp932")
    assert nvim.text() == "日本 語\n"


def test_the_newline_that_the_persons_save_adds_is_kept(nvim, agent, root):
    file = opened(nvim, root / "a.txt", "one")
    nvim.command("write")
    press(nvim, "Ax<Esc>")
    replace(agent, file, "x\n", "y\n")
    nvim.command("write")
    replace(agent, file, "y", "z")
    assert file.read_text() == "onez\n"


def test_a_mac_buffer_is_edited_on_disk_and_refused_when_unsaved(start, agent, root):
    nvim = start(config="vim.o.fileformats = 'unix,dos,mac'")
    file = opened(nvim, root / "a.txt", b"one\rtwo\r")
    replace(agent, file, "two", "2")
    assert (file.read_bytes(), nvim.lines()) == (b"one\r2\r", ["one", "2"])
    press(nvim, "omine<Esc>")
    assert try_replace(agent, file, "mine", "x").code == "unsaved_buffer"


@pytest.mark.parametrize(
    ("loaded", "converted"),
    [("utf-8", "utf-8-sig"), ("utf-8-sig", "utf-8"), ("utf-8-sig", "utf-16"), ("latin-1", "utf-8")],
)
def test_an_edit_keeps_the_encoding_that_the_file_got_after_it_was_loaded(
    shared_nvim, agent, root, loaded, converted
):
    file = opened(shared_nvim, root / "a.txt", "café\nold\n".encode(loaded))
    file.write_bytes("café\nold\n".encode(converted))
    replace(agent, file, "old", "thé")
    assert file.read_bytes() == "café\nthé\n".encode(converted)
    assert shared_nvim.text() == "café\nthé\n"
