"""Starting, reconnecting and leaving, beside the person's other language servers."""

import shutil

from tests.editors.nvim.driver import PLUGIN, Neovim
from tests.editors.nvim.steps import opened, press, replace, try_replace
from tests.harness.home import ROPEWALK, wait_until


def health(nvim):
    nvim.command("checkhealth ropewalk")
    return wait_until(lambda: "Ropewalk" in nvim.text() and nvim.text())


def test_unsaved_text_is_back_after_the_daemon_was_killed(own_home, root):
    agent = own_home.connect(root, "legacy")
    with Neovim(own_home, root) as nvim:
        file = opened(nvim, root / "a.txt", "one\n")
        press(nvim, "obefore<Esc>")
        nvim.settle()
        own_home.kill()
        press(nvim, "omeanwhile<Esc>")
        wait_until(lambda: try_replace(agent, file, "one", "1").code != "editor_disconnected")
        assert (nvim.text(), file.read_text()) == ("1\nbefore\nmeanwhile\n", "one\n")
        assert nvim.command("messages") == ""


def test_quitting_frees_the_file(start, agent, root):
    nvim = start()
    file = opened(nvim, root / "a.txt", "one\n")
    press(nvim, "omine<Esc>")
    nvim.settle()
    nvim.close()
    wait_until(lambda: "mine" not in agent.call("read", {"path": "a.txt"}).text)
    replace(agent, file, "one", "1")
    assert file.read_text() == "1\n"


def test_setup_may_run_again(nvim, home, agent, root):
    file = opened(nvim, root / "a.txt", "one\n")
    press(nvim, "omine<Esc>")
    nvim.command("lua require('ropewalk').setup({ cmd = require('ropewalk.connection').cmd })")
    nvim.settle()
    wait_until(lambda: [e["pid"] for e in home.status()["editors"]].count(nvim.pid) == 1)
    replace(agent, file, "one", "1")
    assert nvim.text() == "1\nmine\n"


def test_another_language_server_is_left_as_it_was(nvim, agent, root):
    file = opened(nvim, root / "a.txt", "one\n")
    nvim.lua("""
        _G.heard = {}
        vim.lsp.start({ name = "other", cmd = function()
          return {
            request = function(_, _, answer)
              answer(nil, { capabilities = { textDocumentSync = 1 } })
              return true, 1
            end,
            notify = function(method, params) heard[method] = params return true end,
            is_closing = function() return false end,
            terminate = function() end,
          }
        end })
    """)
    wait_until(lambda: nvim.lua("return heard['textDocument/didOpen']"))
    replace(agent, file, "one", "1")
    change = wait_until(lambda: nvim.lua("return heard['textDocument/didChange']"))
    assert change["contentChanges"] == [{"text": "1\n"}]
    assert nvim.lua("return vim.tbl_map(function(c) return c.name end, vim.lsp.get_clients())") == [
        "other"
    ]


def test_the_health_check_names_the_daemon(nvim, home, root):
    opened(nvim, root / "a.txt", "one\n")
    report = health(nvim)
    assert f"process {home.status()['pid']}" in report and "ERROR" not in report


def test_a_missing_command_gives_one_line_and_advice(start):
    nvim = start(command=("no-such-ropewalk", "lsp"), terminal=True)
    wait_until(lambda: "see :checkhealth ropewalk" in nvim.command("messages"))
    assert not nvim.is_at_prompt()
    assert nvim.lua("return require('ropewalk').status()") == "Ropewalk offline"
    assert "`no-such-ropewalk` is not on the PATH" in health(nvim)


def test_a_command_that_never_answers_is_reported_until_it_is_corrected(start):
    hurried = "local defer = vim.defer_fn; vim.defer_fn = function(f, ms) defer(f, ms / 20) end"
    config = f"{hurried}\nvim.o.statusline = [[%{{v:lua.require'ropewalk'.status()}}]]"
    nvim = start(command=("sleep", "600"), terminal=True, config=config)
    wait_until(lambda: "cannot connect" in nvim.command("messages"))
    assert "Ropewalk offline" in nvim.screen()
    assert "`sleep 600` does not answer" in health(nvim)
    nvim.command("enew")
    nvim.lua("require('ropewalk').setup({ cmd = { ... } })", str(ROPEWALK), "lsp")
    wait_until(lambda: nvim.screen() == "Ropewalk: connected.")


def test_the_help_file_has_current_tags(nvim, tmp_path):
    copy = shutil.copytree(PLUGIN / "doc", tmp_path / "doc")
    nvim.command(f"helptags {copy}")
    assert (copy / "tags").read_text() == (PLUGIN / "doc/tags").read_text()
    nvim.command("help :Ropewalk")
    assert nvim.command("echo expand('%:t')") == "ropewalk.txt"
