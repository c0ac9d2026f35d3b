"""Files as people really save them: in every dialect, only the intended bytes change."""

import os
import random

import psutil
import pytest

from tests.harness.agents import DIALECTS, Agent, done, refused
from tests.harness.home import tree

# Each has `old` as its second line. The encoding is what a read must be told, if any.
FORMS = {
    "LF": ("a\nold\nb\n", "utf-8", None),
    "CRLF": ("a\r\nold\r\nb\r\n", "utf-8", None),
    "mixed": ("a\r\nold\nb\r\nc\n", "utf-8", None),
    "lone CR": ("a\rb\nold\nc\r", "utf-8", None),
    "BOM": ("a\nold\n", "utf-8-sig", None),
    "UTF-16 LE": ("\ufeff😀\r\nold\r\n", "utf-16-le", None),
    "UTF-16 BE": ("\ufeff😀\nold\n", "utf-16-be", None),
    "UTF-16 without a BOM": ("é\nold\n", "utf-16-le", "utf-16-le"),
    "cp1252": ("€ café\nold\n", "cp1252", "cp1252"),
    "cp1252, not told": ("€ café\nold\n", "cp1252", None),
    "latin-1": ("\x81\x85é\nold\n", "latin-1", "latin-1"),
    "Shift-JIS": ("表ソ\nold\n", "cp932", "cp932"),
    "Shift-JIS, not told": ("表ソ\nold\n", "cp932", None),
    "no final newline": ("a\nold", "utf-8", None),
    "form feed": ("a\fb\vc\nold\n", "utf-8", None),
    "U+2028": ("a\u2028b\x85c\nold\n", "utf-8", None),
    "5 MB line": ("é" * 2_500_000 + "\nold\n", "utf-8", None),
}


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("form", FORMS)
def test_an_edit_and_its_undo(home, root, dialect, form):
    (text, encoding, told), agent = FORMS[form], Agent(home, root, dialect)
    file, ending = (
        root / "dossier été" / "a b#1.txt",
        "\r\n" if "old\r\n" in FORMS[form][0] else "\n",
    )
    file.parent.mkdir()
    file.write_bytes(text.encode(encoding))
    done(agent.read(file, encoding=told))
    done(agent.change_lines(file, 2, ["old"], ["new", "er"]))
    assert file.read_bytes() == text.replace("old", f"new{ending}er").encode(encoding)
    done(agent.undo(file))
    assert tree(file.parent) == {file.name: text.encode(encoding)}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_an_empty_file_is_read_and_written(home, root, dialect):
    (root / "a").write_bytes(b"")
    agent = Agent(home, root, dialect)
    assert "empty" in done(agent.read("a")).text
    done(agent.write("a", "x\n"))
    assert (root / "a").read_bytes() == b"x\n"
    done(agent.undo("a"))
    assert (root / "a").read_bytes() == b""


def test_an_edit_inside_a_5_mb_line(home, root):
    half, agent = "é" * 1_250_000, Agent(home, root, "exact")
    (root / "a").write_text(f"{half}old{half}")
    assert "énewé" in done(agent.replace("a", "old", "new")).text
    assert (root / "a").read_text() == f"{half}new{half}"


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("mode", [0o755, 0o600])
@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_metadata_and_links_are_kept(home, root, dialect, mode, link):
    file, agent = root / "a", Agent(home, root, dialect)
    file.write_text("a much longer old line\n")
    file.chmod(mode)
    os.setxattr(file, "user.note", b"kept")
    if os.geteuid() == 0:
        os.chown(file, 1234, 5678)
    if link:
        link(file, root / "link")
    before, name = file.stat(), "link" if link else "a"
    done(agent.read(name))
    done(agent.change_lines(name, 1, ["a much longer old line"], ["new"]))
    assert set(tree(root).items()) == {("a", b"new\n"), (name, b"new\n")}
    assert (root / name).is_symlink() == (link is os.symlink)
    after = file.stat()
    assert (after.st_mode, after.st_nlink, after.st_uid, after.st_gid) == (
        before.st_mode,
        before.st_nlink,
        before.st_uid,
        before.st_gid,
    )
    assert os.getxattr(file, "user.note") == b"kept"


@pytest.mark.parametrize(
    ("data", "encoding", "old", "new", "says"),
    [
        (b"caf\xe9 old\n", None, "old", "é", "not ASCII"),
        ("表示\n".encode("cp932"), None, "\\", "/", "middle of a character"),
        (b"caf\xe9 old\n", "cp1252", "old", "😀", "U+1F600"),
        (b"old \x87\x90\n", "cp932", "old", "new", "its own bytes"),
    ],
)
def test_an_edit_that_would_damage_an_encoding_is_refused(
    home, root, data, encoding, old, new, says
):
    (root / "a").write_bytes(data)
    agent = Agent(home, root)
    assert ("Pass `encoding`" in done(agent.read("a", encoding=encoding)).text) == (not encoding)
    assert says in refused(agent.replace("a", old, new), "encoding")
    assert (root / "a").read_bytes() == data


def test_a_shown_escape_is_not_written_back_as_text(home, root):
    (root / "a").write_bytes(b"caf\xe9\n")
    agent = Agent(home, root, "legacy")
    assert done(agent.read("a")).text.startswith("1\tcaf\\xe9\n")
    refused(agent.replace_lines("a", 1, 1, "caf\\xe9!"), "encoding")
    refused(agent.read("a", encoding="rot13"), "bad_arguments")
    done(agent.read("a", encoding="latin-1"))
    done(agent.replace_lines("a", 1, 1, "café!"))
    assert (root / "a").read_bytes() == b"caf\xe9!\n"


def test_a_write_that_changes_very_many_lines_takes_little_memory(own_home, root):
    draw = random.Random(1)
    old, new = ("".join(draw.choices(["a\n", "b\n"], k=300_000)) for _ in range(2))
    (root / "f").write_text(old)
    agent = Agent(own_home, root, "exact")
    revision = done(agent.read("f")).revision
    daemon = psutil.Process(own_home.status()["pid"])
    before = daemon.memory_info().rss
    done(agent.write("f", new, revision=revision))
    assert (root / "f").read_text() == new
    assert daemon.memory_info().rss - before < 100 << 20
