-- Applies LSP edits to a buffer exactly, as one undo step.

local final_newline = require("ropewalk.final_newline")
local places = require("ropewalk.places")
local text = require("ropewalk.text")

local M = {}

-- Edits that touch become one, so that only the last can reach the end of the text.
local function joined(edits)
  local splices = {}
  for _, edit in ipairs(edits) do
    local last = splices[#splices]
    if last and vim.deep_equal(last.to, edit.range.start) then
      last.to = edit.range["end"]
      table.insert(last.texts, edit.newText)
    else
      table.insert(
        splices,
        { from = edit.range.start, to = edit.range["end"], texts = { edit.newText } }
      )
    end
  end
  return splices
end

-- Setting 'undolevels' closes the undo step, also in the middle of Insert mode.
local function break_undo(buffer)
  vim.api.nvim_buf_call(buffer, function()
    vim.cmd("noautocmd let &l:undolevels = &l:undolevels")
  end)
end

local function is_end_of_line(buffer, position)
  return position.character == #text.lines(buffer, position.line, position.line + 1)[1]
end

local function replace(buffer, from, to, lines)
  if from.character == 0 and to.character == 0 and lines[#lines] == "" then
    table.remove(lines)
    vim.api.nvim_buf_set_lines(buffer, from.line, to.line, true, lines)
  elseif vim.deep_equal(from, to) and lines[1] == "" and is_end_of_line(buffer, from) then
    -- As text, the new lines would take along a cursor that stands there.
    vim.api.nvim_buf_set_lines(buffer, from.line + 1, from.line + 1, true, vim.list_slice(lines, 2))
  else
    vim.api.nvim_buf_set_text(buffer, from.line, from.character, to.line, to.character, lines)
  end
end

-- For a range that ends after the final newline, where a buffer has no position.
local function replace_to_end(buffer, from, lines)
  local terminated = lines[#lines] == "" and (#lines > 1 or from.character == 0)
  if terminated then
    table.remove(lines)
  end
  if from.character == 0 then
    vim.api.nvim_buf_set_lines(buffer, from.line, -1, true, lines)
  else
    vim.api.nvim_buf_set_text(buffer, from.line, from.character, -1, -1, lines)
  end
  final_newline.set(buffer, terminated)
end

-- An empty last line without an ending is the final newline of the line before it.
local function absorb_empty_last_line(buffer)
  if text.lines(buffer, -2, -1)[1] == "" then
    vim.api.nvim_buf_set_lines(buffer, -2, -1, true, {})
    final_newline.set(buffer, true)
  end
end

local function splice_all(buffer, shape, splices)
  for index = #splices, 1, -1 do
    local splice = splices[index]
    if splice.to.line == shape.rows then
      replace_to_end(buffer, splice.from, splice.lines)
    else
      replace(buffer, splice.from, splice.to, splice.lines)
    end
  end
  if not shape.terminated and splices[#splices].to.line == shape.rows - 1 then
    absorb_empty_last_line(buffer)
  end
end

--- Takes edits in the order of the text, with columns in bytes.
--- @return boolean # False, with nothing changed, if the buffer cannot hold their line endings.
function M.apply(buffer, edits)
  local shape, splices = text.shape(buffer), joined(edits)
  for _, splice in ipairs(splices) do
    splice.lines = vim.split(table.concat(splice.texts), shape.ending, { plain = true })
    if table.concat(splice.lines):find("\n", 1, true) then
      return false
    end
  end
  if #splices > 0 then
    break_undo(buffer)
    places.keep_through_edit(buffer, function()
      splice_all(buffer, shape, splices)
    end)
    break_undo(buffer)
  end
  return true
end

return M
