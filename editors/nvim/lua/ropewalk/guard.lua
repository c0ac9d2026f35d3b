-- Decides whether an edit still fits the buffer. Neovim's own handler applies stale edits.

local completion = require("ropewalk.completion")
local text = require("ropewalk.text")

local M = {}

local is_waiting = false

--- @param deadline integer Milliseconds since 1970.
function M.has_passed(deadline)
  local seconds, microseconds = vim.uv.gettimeofday()
  return seconds * 1000 + microseconds / 1000 > deadline
end

-- Requests also run while a command waits, and that command holds positions from before: a
-- formatter in BufWritePre, `:s///c`, or an operator with a search for its motion.
function M.is_amid_command(buffer)
  local mode = vim.fn.mode(true)
  local awaits_motion = vim.startswith(mode, "no")
    or (vim.fn.getcmdtype():find("[/?]") and vim.fn.state("o") ~= "")
  local awaits_answer = vim.startswith(mode, "r") or vim.fn.getcmdtype() == "-"
  return (vim.fn.state("x") ~= "" and not is_waiting)
    or (buffer == vim.api.nvim_get_current_buf() and (awaits_motion or awaits_answer))
end

--- Lets edits in while one of our own autocommands waits, which holds no positions.
function M.allowing_edits(wait)
  is_waiting = true
  local succeeded, result = pcall(wait)
  is_waiting = false
  return succeeded and result
end

--- The `failureReason` for a `workspace/applyEdit`, or nil if it may be applied now.
--- @param document ropewalk.Document With all its changes sent.
function M.objection(document, params)
  local change, buffer = params.edit.documentChanges[1], document.buffer
  if M.has_passed(params.ropewalk.expiresAt) then
    return "expired"
  elseif document:is_read_only() then
    return "readOnly"
  elseif change.textDocument.version ~= document.version then
    return "stale"
  elseif M.is_amid_command(buffer) then
    return "busy"
  end
  local shape = text.shape(buffer)
  if shape.ending == "\r" then
    return "unrepresentable"
  end
  for index, edit in ipairs(change.edits) do
    if text.of_range(buffer, shape, edit.range) ~= params.ropewalk.oldTexts[index] then
      document:distrust()
      return "stale"
    end
  end
  return completion.is_in_the_way(buffer, change.edits) and "completing" or nil
end

return M
