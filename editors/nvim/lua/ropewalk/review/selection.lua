-- What a command means: the changes on some rows of a file, or of the list of changes.

local list = require("ropewalk.review.list")
local marks = require("ropewalk.review.marks")
local sync = require("ropewalk.sync")

local M = {}

--- Each change has its `file`, and its `hunk` unless it stands for the whole file.
--- @param rows { first: integer, last: integer } Of the current buffer.
--- @return { file: table, hunk: table? }[]
function M.changes(rows)
  if vim.bo.buftype == "quickfix" then
    return list.changes_on(rows)
  end
  local buffer = vim.api.nvim_get_current_buf()
  local file, changes = marks.file(buffer), {}
  if file and list.is_one_change(file) then
    return { { file = file } }
  end
  for _, placed in ipairs(marks.placed(buffer)) do
    if placed.first < rows.last and rows.first < placed.last then
      table.insert(changes, { file = file, hunk = placed.hunk })
    end
  end
  return changes
end

--- The current buffer's file, or else the files on those rows, each as far as it was listed.
--- @return { uri: string, through: integer? }[]
function M.files(rows)
  local document = sync.of_buffer(vim.api.nvim_get_current_buf())
  if document then
    return { { uri = document.uri } }
  end
  local files = {}
  for _, change in ipairs(M.changes(rows)) do
    files[change.file.uri] = { uri = change.file.uri, through = change.file.through }
  end
  return vim.tbl_values(files)
end

--- The distinct sessions, each an `id` and an `agent`, behind some changes.
function M.sessions(changes)
  local sessions, seen = {}, {}
  for _, change in ipairs(changes) do
    for _, session in ipairs((change.hunk or change.file).sessions) do
      if not seen[session.id] then
        seen[session.id] = true
        table.insert(sessions, session)
      end
    end
  end
  return sessions
end

return M
