"""Real editors that run `ropewalk lsp` as they would any language server."""

import pytest

from tests.editors.nvim.driver import Neovim
from tests.editors.plain.terminal import NAMES, TerminalEditor
from tests.harness.agents import Agent, done, refused
from tests.harness.home import ROPEWALK, wait_until

TEXT = 'first = 1\nsecond = "é😀 old"\n'


@pytest.mark.parametrize("ending", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize("name", NAMES)
def test_an_agents_edit_shows_in_an_unsaved_buffer(own_home, root, name, ending):
    file, agent = root / "a.py", Agent(own_home, root, "exact")
    original = TEXT.replace("\n", ending).encode()
    file.write_bytes(original)
    with TerminalEditor(name, own_home, file) as editor:
        editor.wait_for_buffer(unsaved=0)
        editor.type("ityped_")
        wait_until(lambda: "typed_first" in done(agent.read(file)).text)

        result = done(agent.replace(file, 'old"\n', 'new"\nthird = 3\n'))
        editor.shows("third = 3")
        editor.shows("typed_first = 1")
        assert not result.files[0].on_disk
        done(agent.replace(file, "first = 1", "first = 11"))
        editor.shows("typed_first = 11")
        done(agent.undo(file))
        assert file.read_bytes() == original

        editor.press("Escape")
        wait_until(lambda: "INS" not in editor.screen())
        editor.type(":w\r")
        editor.wait_for_buffer(unsaved=0)
    expected = 'typed_first = 1\nsecond = "é😀 new"\nthird = 3\n'
    assert file.read_bytes() == expected.replace("\n", ending).encode()


@pytest.mark.parametrize("ending", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize("name", NAMES)
def test_edits_at_the_end_of_the_buffer_are_exact(own_home, root, name, ending):
    file, agent, text = root / "a.py", Agent(own_home, root, "exact"), "typed_a\nb\n"
    file.write_bytes(f"a{ending}b{ending}".encode())
    with TerminalEditor(name, own_home, file) as editor:
        editor.wait_for_buffer(unsaved=0)
        editor.type("ityped_")
        wait_until(lambda: "typed_a" in done(agent.read(file)).text)
        for rest in ["b\nc\nd\n", "b\n", "b\n\n", "b\nx\n", "", "e\n"]:
            done(agent.replace(file, text, text := f"typed_a\n{rest}"))
        result = agent.replace(file, "\ne\n", "\ne")
        if name == "neovim":  # it cannot drop the final newline
            refused(result, "unsaved_buffer")
        else:
            done(result)
        editor.press("Escape")
        wait_until(lambda: "INS" not in editor.screen())
        editor.type(":w\r")
        editor.wait_for_buffer(unsaved=0)
    assert file.read_bytes() == text.replace("\n", ending).encode()


def test_neovim_does_not_apply_a_stale_edit_to_its_first_version(own_home, root):
    """Its client checks no edit for version 0, which a buffer has when the client attaches."""
    file = root / "a.txt"
    file.write_text("one\ntwo\n")
    with Neovim(own_home, root, config="package.loaded.ropewalk = { setup = type }") as nvim:
        nvim.command(f"edit {file}")
        nvim.api("nvim_buf_set_lines", 0, 0, 0, True, ["unsaved"])
        nvim.lua(
            """
            local function type_first(...)
              vim.api.nvim_buf_set_lines(0, 0, 0, true, { "typed just now" })
              return vim.lsp.handlers["workspace/applyEdit"](...)
            end
            vim.lsp.start({ cmd = { ..., "lsp" }, handlers = { ["workspace/applyEdit"] = type_first } })
            """,
            ROPEWALK,
        )
        wait_until(
            lambda: [e["unsaved"] for e in (own_home.status() or {}).get("editors", [])] == [1]
        )
        assert not Agent(own_home, root, "exact").replace(file, "two", "2").ok
        assert nvim.lines() == ["typed just now", "unsaved", "one", "two"]
