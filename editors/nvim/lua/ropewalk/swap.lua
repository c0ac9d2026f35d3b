-- Keeps a text of each unsaved buffer in its swap file. From that, the daemon can put back the rest.

local disk = require("ropewalk.disk")

-- The daemon recognises no older text of a larger file.
local MOST_BYTES = 1024 * 1024

local M = {}

--- Writes the buffer's text to its swap file.
function M.write(document)
  disk.preserve(document.buffer)
  document.is_in_swap = true
end

--- Writes the first unsaved text. Neovim waits for a pause, and until then cannot recover at all.
function M.begin(document)
  local buffer = document.buffer
  if not vim.bo[buffer].modified then
    document.is_in_swap = false
  elseif not document.is_in_swap and document.version ~= document.version_to_save then
    if vim.api.nvim_buf_get_offset(buffer, vim.api.nvim_buf_line_count(buffer)) <= MOST_BYTES then
      M.write(document)
    end
  end
end

return M
