"""Awkward files come out byte for byte."""

import pytest

from tests.editors.vscode.harness.calls import attempt_replace, call, read, replace

BOM = b"\xef\xbb\xbf"


def swap(old, new):
    return {"edits": [{"oldString": old, "newString": new}]}


def lines(first, last, content):
    return {"edits": [{"startLine": first, "endLine": last, "content": content}]}


# Each file's bytes, an edit, and the bytes after it.
CASES = {
    "crlf": (b"a\r\nb\r\n", swap("a\nb", "a\nnew\nb"), b"a\r\nnew\r\nb\r\n"),
    "crlf-join": (b"a\r\nb\r\nc\r\n", swap("a\nb", "ab"), b"ab\r\nc\r\n"),
    "bom": (BOM + b"a\nb\n", swap("a", "é"), BOM + "é\nb\n".encode()),
    "no-final-newline": (b"a\nb", lines(2, 2, "c\n"), b"a\nc"),
    "empty": (b"", {"appendContent": "a\n"}, b"a\n"),
    "append": (b"a\n", {"appendContent": "b\n"}, b"a\nb\n"),
    "drop-final-newline": (b"a\nb\n", swap("b\n", "b"), b"a\nb"),
    "emoji": ("😀 a 😀👩‍🔬\n".encode(), swap("a 😀", "b 😁"), "😀 b 😁👩‍🔬\n".encode()),
    "utf-16": (
        "\ufeffa é\n".encode("utf-16-le"),
        swap("a", "b"),
        "\ufeffb é\n".encode("utf-16-le"),
    ),
}
# VS Code cannot hold these as they are, so they are edited on disk.
UNFAITHFUL = {
    "latin-1": (b"caf\xe9 a\nb\n", swap("b", "c"), b"caf\xe9 a\nc\n"),
    "mixed-endings": (b"a\r\nb\nc\r\n", swap("b", "x"), b"a\r\nx\nc\r\n"),
    "foreign-ending": (b"a\nb\n", swap("b", "x\r\ny"), b"a\nx\r\ny\n"),
}


@pytest.mark.parametrize("name", CASES | UNFAITHFUL)
def test_a_saved_buffer(window, agent, opened, name):
    before, edit, after = (CASES | UNFAITHFUL)[name]
    file = opened(f"{name}.txt", before)
    result = call(agent, "edit", {"path": str(file), **edit})
    assert result.ok, result.text
    assert file.read_bytes() == after
    shown = after.decode("utf-16" if name == "utf-16" else "utf-8-sig", "replace")
    window.expect_text(shown.replace("\r\n", "\n"))
    window.expect_all_saved()


@pytest.mark.parametrize("name", CASES)
def test_an_unsaved_buffer(window, agent, opened, name):
    before, edit, after = CASES[name]
    file = opened(f"{name}.txt", before)
    window.type("x")
    window.press("Backspace")
    read(agent, file)
    result = call(agent, "edit", {"path": str(file), **edit})
    assert result.ok, result.text
    assert file.read_bytes() == before
    window.save()
    assert file.read_bytes() == after


def test_latin_1_is_edited_in_the_buffer_once_it_is_opened_as_such(window, agent, opened):
    file = opened("latin-1.txt", b"caf\xe9\n")
    window.command("Change File Encoding")
    window.pick("Reopen with Encoding")
    window.page.locator(".quick-input-box input").fill("8859-1")
    window.pick("Western (ISO 8859-1)")
    window.expect_text("café\n")
    replace(agent, file, "café", "crème")
    assert file.read_bytes() == b"cr\xe8me\n"

    window.press("Control+Home")
    window.type("x")
    replace(agent, file, "crème", "brûlée")
    window.save()
    assert file.read_bytes() == b"xbr\xfbl\xe9e\n"


@pytest.mark.parametrize(
    ("name", "code"), [("latin-1", "editor_lossy"), ("foreign-ending", "unsaved_buffer")]
)
def test_an_unsaved_buffer_that_would_spoil_bytes_refuses(window, agent, opened, name, code):
    file = opened(f"{name}.txt", UNFAITHFUL[name][0])
    window.type("x")
    shown = window.text()
    assert attempt_replace(agent, file, "b", "x\r\ny").code == code
    assert window.text() == shown
