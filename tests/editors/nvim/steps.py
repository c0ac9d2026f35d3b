"""What the agent and the person do in many of these tests."""

from tests.harness.home import wait_until

# Runs on every save that fires autocommands.
FORMAT_ON_SAVE = """
vim.api.nvim_create_autocmd({ "BufWritePre", "BufWritePost" }, {
  callback = function() vim.api.nvim_buf_set_lines(0, 0, 0, true, { "formatted" }) end,
})
"""


def opened(nvim, file, content, options=""):
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    nvim.open(file, options)
    return file


def try_replace(agent, file, old, new):
    return agent.call("edit", {"path": str(file), "edits": [{"oldString": old, "newString": new}]})


def replace(agent, file, old, new):
    result = try_replace(agent, file, old, new)
    assert result.ok, result.text
    return result


def patch(home, root, *lines):
    text = "\n".join(["*** Begin Patch", *lines, "*** End Patch"])
    return home.connect(root, "apply_patch", agent="patcher").call("apply_patch", {"patch": text})


def press(nvim, keys):
    """Types, and waits until Neovim has acted on all the keys."""
    nvim.api("nvim_set_var", "pressed", False)
    nvim.api("nvim_input", keys + "<Cmd>let g:pressed = v:true<CR>")
    wait_until(lambda: nvim.api("nvim_get_var", "pressed"))


def explanation(nvim):
    """The lines of the window in which the plugin explains something; none if there is none."""
    return nvim.lua("""
        for _, window in ipairs(vim.api.nvim_list_wins()) do
          if vim.api.nvim_win_get_config(window).relative == "editor" then
            return vim.fn.getbufline(vim.fn.winbufnr(window), 1, "$")
          end
        end
        return {}
    """)


def corner_note(nvim):
    """What the plugin says in the window's corner about unsaved buffers."""
    namespace = nvim.api("nvim_create_namespace", "ropewalk.unsaved")
    marks = nvim.api("nvim_buf_get_extmarks", 0, namespace, 0, -1, {"details": True})
    return "".join(mark[3]["virt_text"][0][0] for mark in marks).strip()
