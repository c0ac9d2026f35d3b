-- The daemon's requests. Each runs in one callback, so no key can come between check and act.

local completion = require("ropewalk.completion")
local disk = require("ropewalk.disk")
local edit = require("ropewalk.edit")
local follow = require("ropewalk.follow")
local guard = require("ropewalk.guard")
local swap = require("ropewalk.swap")
local sync = require("ropewalk.sync")

-- The daemon hears of all changes before the work, for the version, and again before the answer.
local function with_document(uri, work)
  local known = sync.of_uri(uri)
  if not known then
    return nil
  end
  sync.flush(known.buffer)
  local result = sync.of_uri(uri) == known and work(known) or nil
  sync.flush(known.buffer)
  return result
end

local function on_document(work)
  return function(params)
    with_document(params.uri, function(document)
      work(document, params)
    end)
  end
end

return {
  ["ropewalk/sync"] = on_document(function(document)
    document:recheck_stray_bytes()
    disk.note_status(document)
  end),

  ["workspace/applyEdit"] = function(params)
    local change = params.edit.documentChanges[1]
    return with_document(change.textDocument.uri, function(document)
      local objection = guard.objection(document, params)
      if not objection then
        local was_unsaved = vim.bo[document.buffer].modified
        local resume = completion.suspend(document.buffer, change.edits)
        objection = not edit.apply(document.buffer, change.edits) and "unrepresentable" or nil
        sync.flush(document.buffer) -- the daemon must see the edit's own result
        resume()
        if was_unsaved then -- the edit stays off the disk, yet must survive a crash
          swap.write(document)
        else
          document.version_to_save = document.version
        end
      end
      return { applied = not objection, failureReason = objection }
    end) or { applied = false, failureReason = "closed" }
  end,

  ["ropewalk/save"] = on_document(function(document, params)
    local is_current = params.version == document.version and not guard.has_passed(params.expiresAt)
    if is_current and disk.save(document) then
      document:send_saved()
    end
  end),

  ["ropewalk/reload"] = on_document(disk.reload),

  ["ropewalk/follow"] = on_document(function(document, params)
    if vim.bo[document.buffer].modified then
      return
    elseif params.newUri then
      follow.moved(document, vim.uri_to_fname(params.newUri))
    elseif not vim.uv.fs_stat(document.path) then -- a late request may find the file restored
      follow.deleted(document)
    end
  end),
}
