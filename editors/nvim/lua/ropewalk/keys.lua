-- What the person's keys tell: whether they are at work, and what a completion started from.

local M = {
  --- The text before the cursor at the last key in Insert mode with no completion under way.
  typed = "",
}

local last_key = 0

function M.before_cursor()
  return vim.api.nvim_get_current_line():sub(1, vim.fn.col(".") - 1)
end

--- How long ago a key was last pressed, in milliseconds.
function M.idle_time()
  return vim.uv.now() - last_key
end

function M.watch()
  vim.on_key(function()
    last_key = vim.uv.now()
    local mode = vim.api.nvim_get_mode().mode
    if mode == "i" or mode == "ix" then
      M.typed = M.before_cursor()
    end
  end, vim.api.nvim_create_namespace("ropewalk.keys"))
end

return M
