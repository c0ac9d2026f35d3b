"""opencode gives GPT models `apply_patch` in the place of `edit` and `write`."""

from tests.editors.nvim.driver import Neovim
from tests.harness.git import commit_all
from tests.harness.home import tree, write_tree
from tests.hosts.own_tools import OwnTools

BEFORE = {"a.txt": "one\r\ntwo\r\n", "b.txt": "x\nf\nx", "c.txt": "c\n", "d.txt": "d\n"}
PATCH = """\
*** Update File: {0}/a.txt
@@
 one
-two
+TWO
*** Update File: {0}/b.txt
*** Move to: {0}/moved/b.txt
@@ f
-x
+y
*** Delete File: {0}/c.txt
*** Add File: {0}/e.txt
+e
+
"""
LEFT_TO_THE_HOST = """\
*** Delete File: left/a.png
*** Update File: left/.netrc
@@
-a
+Ä
*** Update File: left/.netrc
@@
-b
+B
*** Update File: left/c
*** Move to: left/d
"""
AFTER = {"a.txt": b"one\r\nTWO\r\n", "moved/b.txt": b"x\nf\ny", "d.txt": b"d\n", "e.txt": b"e\n\n"}


def test_patches_with_and_without_the_daemon():
    with OwnTools("opencode") as lab:
        for folder in ("with", "without"):
            write_tree(lab.root / folder, BEFORE)
        write_tree(lab.root, {"locked/a.txt": "locked\n", "unread/a.txt": "key\nvalue\n"})
        commit_all(lab.root)
        lab.ropewalk("install", "opencode")
        with lab.start("--model", "mock/gpt-5") as model:

            def apply(body):
                patch = f"*** Begin Patch\n{body}*** End Patch"
                return model.call("apply_patch", {"patchText": patch})

            def files(folder):
                found = (lab.root / folder).rglob("*.txt")
                return {
                    str(file.relative_to(lab.root / folder)): file.read_bytes() for file in found
                }

            assert {"edit", "write", "apply_patch"} & set(model.tools()) == {"apply_patch"}
            apply(PATCH.format("with"))
            assert (files("with"), len(lab.log())) == (AFTER, 1)
            apply("*** Update File: with/d.txt\n*** Move to: locked/d.txt\n@@\n-d\n+D\n")
            assert files("locked") == {"a.txt": b"locked\n"}
            assert "value" not in apply("*** Update File: unread/a.txt\n@@\n-key\n+KEY\n")
            assert files("unread") == {"a.txt": b"KEY\nvalue\n"}
            # These are left to opencode, whose tool the adapter stands in for.
            left = lab.root / "left"
            write_tree(left, {"a.png": b"\0\xff", ".netrc": b"a\n\xe9\nb\n", "c": b"\0\xff"})
            (left / "c").chmod(0o700)
            apply(LEFT_TO_THE_HOST)
            assert tree(left) == {".netrc": "Ä\n".encode() + b"\xe9\nB\n", "d": b"\0\xff"}
            assert (left / "d").stat().st_mode & 0o777 == 0o700
            with Neovim(lab.home, lab.root) as nvim:
                nvim.open(lab.root / "with/d.txt")
                nvim.command("normal! Gotyped")
                nvim.settle()
                apply("*** Update File: with/d.txt\n@@\n-typed\n+TYPED\n")
                assert nvim.lines() == ["d", "TYPED"]

            lab.home.kill()
            (lab.home.path / "journal.sqlite").rename(lab.folder / "journal")
            (lab.home.path / "journal.sqlite").mkdir()  # so that no daemon starts
            apply(PATCH.format("without"))
            assert files("without") == AFTER
            apply("*** Delete File: locked/a.txt\n")
            assert files("locked") == {"a.txt": b"locked\n"}
        assert model.output().count("Ropewalk stepped aside") == 1
