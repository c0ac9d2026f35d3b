-- A file beside its text without the changes that await review, in diff mode. A buffer that is in
-- conflict with the disk is put beside the disk's text instead.

local connection = require("ropewalk.connection")
local message = require("ropewalk.message")
local sync = require("ropewalk.sync")
local text = require("ropewalk.text")
local unsaved = require("ropewalk.unsaved")

local M = {}

-- The scratch buffer with the earlier text, by the file's buffer.
local originals = {}

local function fill(original, earlier)
  local lines = text.for_display(earlier)
  if not vim.deep_equal(lines, text.lines(original, 0, -1)) then
    vim.bo[original].modifiable = true
    vim.api.nvim_buf_set_lines(original, 0, -1, true, lines)
  end
  vim.bo[original].modifiable = false
end

local function run_in(window, command)
  if vim.api.nvim_win_is_valid(window) then
    vim.api.nvim_win_call(window, function()
      vim.cmd(command)
    end)
  end
end

local function close(buffer)
  if originals[buffer] then
    vim.api.nvim_buf_delete(originals[buffer], { force = true })
  end
end

local function short(path)
  return vim.fn.fnamemodify(path, ":~:.")
end

local function on_disk(document)
  local lines = vim.fn.readfile(document.path)
  local encoding = vim.bo[document.buffer].fileencoding
  return vim.fn.iconv(table.concat(lines, "\n"), encoding, "utf-8") .. "\n"
end

local function show(document, window, earlier, name)
  local buffer, original = document.buffer, vim.api.nvim_create_buf(false, true)
  originals[buffer] = original
  vim.api.nvim_buf_set_name(original, "ropewalk://" .. name)
  vim.bo[original].bufhidden = "wipe"
  vim.bo[original].modeline = false
  vim.bo[original].undolevels = -1
  fill(original, earlier)
  vim.bo[original].filetype = vim.bo[buffer].filetype
  vim.api.nvim_create_autocmd("BufWipeout", {
    buffer = original,
    callback = function()
      originals[buffer] = nil
      run_in(window, "diffoff")
    end,
  })
  run_in(vim.api.nvim_open_win(original, false, { split = "left", win = window }), "diffthis")
  run_in(window, "diffthis")
end

--- Opens the view for the current file, or closes it from either side.
function M.toggle()
  local window, current = vim.api.nvim_get_current_win(), vim.api.nvim_get_current_buf()
  for buffer, original in pairs(originals) do
    if current == buffer or current == original then
      return close(buffer)
    end
  end
  sync.flush(current)
  local document = sync.of_buffer(current)
  if not document then
    return message.info("this buffer is not a file.")
  elseif unsaved.has_conflict(document) and vim.fn.filereadable(document.path) == 1 then
    return show(document, window, on_disk(document), "disk/" .. short(document.path))
  end
  connection.request("ropewalk/original", { uri = document.uri }, function(result, problem)
    if problem then
      message.warn(problem)
    elseif not result.text then
      message.info("no change to review in this file.")
    elseif vim.fn.winbufnr(window) == current and not originals[current] then
      local path = result.movedFrom and vim.uri_to_fname(result.movedFrom) or document.path
      show(document, window, result.text, "before/" .. short(path))
    end
  end)
end

--- Brings an open view up to date, and closes it once nothing is left to review.
function M.refresh(document)
  local buffer = document.buffer
  if not originals[buffer] then
    return
  elseif vim.startswith(vim.api.nvim_buf_get_name(originals[buffer]), "ropewalk://disk/") then
    return not unsaved.has_conflict(document) and close(buffer)
  end
  connection.request("ropewalk/original", { uri = document.uri }, function(result)
    if result and result.text and originals[buffer] then
      fill(originals[buffer], result.text)
    elseif result then
      close(buffer)
    end
  end)
end

return M
