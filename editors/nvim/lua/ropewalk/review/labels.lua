-- The words for a change. Names come from agents, so they are made printable here.

local message = require("ropewalk.message")
local text = require("ropewalk.text")

local LONGEST_NAME = 40

local M = {}

function M.agent(name)
  return vim.fn.strcharpart(message.printable(name), 0, LONGEST_NAME)
end

--- The shell commands that made a hunk or a file's change, each as "$ command".
function M.commands(change)
  return vim.tbl_map(function(command)
    return "$ " .. message.printable(command)
  end, change.commands or {})
end

--- Such as "claude-code +2 -1".
function M.hunk(hunk)
  local added, removed = hunk.endLine - hunk.startLine, #text.for_display(hunk.before)
  return M.agent(hunk.agent)
    .. (added > 0 and " +" .. added or "")
    .. (removed > 0 and " -" .. removed or "")
    .. (hunk.changedBy and ", changed since by " .. M.agent(hunk.changedBy) or "")
    .. (M.commands(hunk)[1] and " " .. M.agent(M.commands(hunk)[1]) or "")
end

--- Such as "deleted by claude-code"; nil if the file's hunks say it all.
function M.file(file)
  if file.kind == "changed" and #file.hunks > 0 then
    return nil
  end
  local agents = vim.tbl_map(function(session)
    return M.agent(session.agent)
  end, file.sessions)
  local origin = file.movedFrom and vim.fn.fnamemodify(vim.uri_to_fname(file.movedFrom), ":~:.")
  local event = file.kind == "moved" and "moved from " .. message.printable(origin) or file.kind
  return ("%s by %s"):format(event, table.concat(agents, ", "))
    .. (M.commands(file)[1] and " " .. M.agent(M.commands(file)[1]) or "")
end

return M
