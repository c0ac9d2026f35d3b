"""A person's save while an agent's command runs stays the person's."""

import pytest

from tests.editors.nvim.steps import opened, press
from tests.harness.commands import Shell, sh
from tests.harness.home import tree

LINES = "".join(f"line {n}\n" for n in range(1, 10))


@pytest.mark.parametrize("saving", [":w<CR>", ":w | bdelete<CR>", ":set bkc=no backup | w<CR>"])
def test_a_save_in_the_middle_of_a_script(home, root, nvim, saving):
    (root / "b.txt").write_text(LINES)
    opened(nvim, root / "a.txt", LINES)
    shell = Shell(home, root)
    press(nvim, f":set backupdir={root.parent}<CR>")
    with shell.running("./script"):
        sh(root, "sed -i s/2/script/ b.txt")
        press(nvim, f"Gotyped<Esc>{saving}")
    assert shell.changed() == {"b.txt"}
    shell.undo()
    assert tree(root) == {"a.txt": f"{LINES}typed\n".encode(), "b.txt": LINES.encode()}
