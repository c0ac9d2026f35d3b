-- What the person's keys tell: whether they are at work, and what a completion started from.

local BACKSPACE = vim.keycode("<BS>")

local M = {}

local last_key, typed, is_typing = 0, "", false

function M.before_cursor()
  return vim.api.nvim_get_current_line():sub(1, vim.fn.col(".") - 1)
end

--- The text before the cursor in Insert mode, without what a completion under way has inserted.
function M.typed()
  return is_typing and M.before_cursor() or typed
end

--- How long ago a key was last pressed, in milliseconds.
function M.idle_time()
  return vim.uv.now() - last_key
end

function M.watch()
  vim.on_key(function(key)
    last_key = vim.uv.now()
    local mode = vim.api.nvim_get_mode().mode
    if vim.startswith(mode, "i") then
      typed = mode == "ic" and M.typed() or M.before_cursor()
      is_typing = key == BACKSPACE or not key:find("^[%c\128]") -- 128 starts a special key
    end
  end, vim.api.nvim_create_namespace("ropewalk.keys"))
end

return M
