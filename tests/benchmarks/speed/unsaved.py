"""What unsaved work in Neovim costs: an edit, a merge of the disk's change, and the save after it."""

import time
from functools import partial

from tests.benchmarks.speed.operations import OPERATIONS, through_mcp
from tests.benchmarks.speed.samples import Copy
from tests.benchmarks.speed.timing import interleaved, print_head, print_row
from tests.editors.nvim.driver import Neovim
from tests.editors.nvim.steps import press
from tests.harness.home import Home


def unsaved(run):
    columns = ["Edit, saved buffer", "Edit, unsaved buffer", "Disk to buffer", "`:write` after it"]
    print_head("Unsaved work in Neovim", ["File", *columns])
    for _, sample in run.samples(each=1):
        with run.scratch() as (root, stack):
            print_row([sample.label, *_measure(sample, root, stack, run.rounds(15))])


def _measure(sample, root, stack, rounds):
    home = stack.enter_context(Home(root.parent / "home"))
    call = stack.enter_context(through_mcp(home, root, "edit_file"))
    nvim, copies = stack.enter_context(Neovim(home, root)), []
    for name in ("saved", "unsaved", "merged"):
        copies.append(copy := Copy(sample, root / name))
        nvim.open(copy.path)
        if name == "unsaved":
            press(nvim, "Go<Esc>")
    prepare = partial(OPERATIONS["str_replace"].prepare, call)
    edits = interleaved([partial(prepare, copy) for copy in copies[:2]], rounds)

    def merge():
        rows = nvim.api("nvim_buf_line_count", 0)
        with copies[2].path.open("a") as file:
            file.write("\n")
        while nvim.api("nvim_buf_line_count", 0) == rows:
            time.sleep(0.002)
        return True

    def after_typing():
        press(nvim, "ggO<Esc>")
        nvim.settle()
        return merge

    def after_merge():
        after_typing()()
        return lambda: "written" in nvim.command("write")

    return [*edits, *interleaved([after_typing, after_merge], rounds)]
