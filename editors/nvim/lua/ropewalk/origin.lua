-- What each buffer was loaded from or saved as, for a daemon that was not there to see it.

local text = require("ropewalk.text")

local MOST_BYTES = 16 * 1024 * 1024

local M = {}

-- By buffer: the file's `stamp` and the number of `writes` at that time, and the `text` until a
-- daemon has been told.
local origins = {}

--- Differs once the file was written or replaced; nil if there is none.
function M.stamp(path)
  local status = vim.uv.fs_stat(path)
  local changed = status and status.ctime
  return status and table.concat({ status.ino, status.size, changed.sec, changed.nsec }, " ")
end

local function stamp_of(buffer)
  return M.stamp(vim.api.nvim_buf_get_name(buffer)) or "missing"
end

local function writes_of(buffer)
  return vim.fn.eval(("undotree(%d).save_last"):format(buffer))
end

local function whole_text(buffer)
  local shape = text.shape(buffer)
  local fits = vim.api.nvim_buf_get_offset(buffer, shape.rows) <= MOST_BYTES
  return fits and text.of_rows(buffer, shape, 0, shape.rows) or nil
end

--- The buffer has just been loaded or saved.
function M.note(buffer)
  origins[buffer] = { stamp = stamp_of(buffer), writes = writes_of(buffer) }
end

--- Copies a saved buffer's text, as the person may type before a daemon hears of it.
function M.keep_text(buffer)
  if not vim.bo[buffer].modified then
    origins[buffer] = origins[buffer] or { writes = writes_of(buffer) }
    origins[buffer].text = whole_text(buffer)
  end
end

function M.forget(buffer)
  origins[buffer] = nil
end

--- Whether the file may have changed since the buffer was loaded or saved.
function M.is_behind(buffer)
  return not origins[buffer] or origins[buffer].stamp ~= stamp_of(buffer)
end

--- Whether the buffer was saved with no event to tell of it, as by `:noautocmd write`.
function M.was_saved_unnoticed(buffer)
  local origin = origins[buffer]
  return origin ~= nil and M.is_behind(buffer) and writes_of(buffer) > origin.writes
end

--- The `base` of a buffer's first report. From then on the daemon keeps track of it.
--- @return string|true|nil
function M.take_base(buffer)
  local origin = origins[buffer] or {}
  local kept = origin.text
  origin.text = nil
  if not M.is_behind(buffer) then
    return true
  elseif vim.bo[buffer].modified then
    return kept
  end
  return origin.stamp and whole_text(buffer)
end

return M
