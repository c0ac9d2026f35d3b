-- Going from change to change, through all files in a circle.

local labels = require("ropewalk.review.labels")
local list = require("ropewalk.review.list")
local marks = require("ropewalk.review.marks")
local message = require("ropewalk.message")

local M = {}

local function go_to(row, words)
  vim.cmd(("normal! %dGzv^"):format(math.min(row + 1, vim.fn.line("$"))))
  message.info(words)
end

local function jump_in_file(step)
  local placed, row = marks.placed(vim.api.nvim_get_current_buf()), vim.fn.line(".") - 1
  for index = step > 0 and 1 or #placed, step > 0 and #placed or 1, step do
    local each = placed[index]
    if step > 0 and each.first > row or step < 0 and each.last <= row then
      go_to(each.first, ("%d of %d, %s"):format(index, #placed, labels.hunk(each.hunk)))
      return true
    end
  end
end

local function real_path(file)
  return vim.fn.resolve(vim.uri_to_fname(file.uri))
end

-- In the order of their paths. From the only file with changes, that is the file itself.
local function neighbour(files, step)
  local here = vim.fn.resolve(vim.api.nvim_buf_get_name(0))
  table.sort(files, function(a, b)
    return real_path(step > 0 and a or b) < real_path(step > 0 and b or a)
  end)
  return vim.iter(files):find(function(file)
    return step > 0 and real_path(file) > here or step < 0 and real_path(file) < here
  end) or files[1]
end

local function leave_special_window()
  local window = vim.iter({ vim.fn.winnr(), vim.fn.winnr("#"), 1 }):find(function(number)
    return number > 0 and vim.fn.getbufvar(vim.fn.winbufnr(number), "&buftype") == ""
  end)
  if window then
    vim.cmd(window .. "wincmd w")
  end
end

local function jump(step)
  leave_special_window()
  if jump_in_file(step) then
    return
  end
  local files, problem = list.files_now()
  if not files then
    return message.warn(problem)
  elseif #files == 0 then
    return message.info("no changes to review.")
  end
  local file = neighbour(files, step)
  -- A deleted file opens as an empty buffer, where it can be previewed, kept and reverted.
  if real_path(file) ~= vim.fn.resolve(vim.api.nvim_buf_get_name(0)) then
    local path = vim.fn.fnamemodify(vim.uri_to_fname(file.uri), ":.")
    local plain = { file = false, bar = false }
    vim.cmd.edit({ path, magic = plain, mods = { silent = true, hide = true } })
  end
  marks.show(vim.api.nvim_get_current_buf(), file)
  local hunk = file.hunks[step > 0 and 1 or #file.hunks]
  local what = labels.file(file) or hunk and labels.hunk(hunk) or file.kind
  go_to(hunk and hunk.startLine or 0, ("%s: %s"):format(vim.fn.expand("%:t"), what))
end

function M.next()
  jump(1)
end

function M.previous()
  jump(-1)
end

return M
