-- Lets coding agents edit open buffers through the Ropewalk daemon. See :help ropewalk.

local M = {}

--- Connects to the daemon and attaches to every file buffer. A second call replaces the first.
--- @param options? { cmd?: string[] }
function M.setup(options)
  local message = require("ropewalk.message")
  if vim.fn.has("nvim-0.11") == 0 then
    return message.warn("needs Neovim 0.11 or later.")
  end
  local cmd = (options or {}).cmd or { "ropewalk", "lsp" }
  vim.validate("cmd", cmd, function(words)
    return vim.islist(words) and type(words[1]) == "string"
  end, "a list of words")

  local connection, sync = require("ropewalk.connection"), require("ropewalk.sync")
  local review = require("ropewalk.review")
  local group = vim.api.nvim_create_augroup("ropewalk", {})
  local unsaved = require("ropewalk.unsaved")
  sync.watch(group, review)
  unsaved.watch(group)
  require("ropewalk.keys").watch()
  require("ropewalk.review.marks").define_highlights(group)
  require("ropewalk.command").define()
  vim.api.nvim_create_autocmd("VimLeavePre", { group = group, callback = connection.stop })
  connection.start(cmd, {
    connected = sync.open_all,
    disconnected = sync.keep_origins,
    requests = require("ropewalk.requests"),
    notifications = {
      ["ropewalk/changesUpdated"] = review.changes_updated,
      ["ropewalk/diskChanged"] = unsaved.disk_changed,
      ["ropewalk/offerSave"] = unsaved.offer_save,
    },
  })
end

--- For a statusline: how many changes await review in a buffer, by default the current one.
--- It holds nothing that an agent wrote, so it needs no escaping.
--- @param buffer? integer
--- @return string
function M.status(buffer)
  if not require("ropewalk.connection").is_connected() then
    return "Ropewalk offline"
  end
  buffer = (buffer or 0) == 0 and vim.api.nvim_get_current_buf() or buffer
  local count = require("ropewalk.review.marks").count(buffer)
  return count > 0 and ("%d to review"):format(count) or ""
end

return M
