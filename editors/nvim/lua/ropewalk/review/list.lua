-- The quickfix list of all that awaits review, in files that are open or not.
--
-- It changes while agents work, but never under the person's hands: a command means the change that
-- its row showed, or nothing.

local connection = require("ropewalk.connection")
local keys = require("ropewalk.keys")
local labels = require("ropewalk.review.labels")
local message = require("ropewalk.message")
local sync = require("ropewalk.sync")

local TITLE = "Ropewalk: changes to review"
local ANSWER_MS = 5000
-- Rows keep their places for this long after a key in the list.
local STEADY_MS = 3000

local M = {}

local list_id
-- The change behind each entry. One that `is_gone` only keeps its row; one that `is_decided` was
-- given to a command, and leaves at once.
local listed = {}
local is_outdated, is_asking = false, false
local tidying = assert(vim.uv.new_timer())

--- Whether a file can only be kept or reverted as a whole.
function M.is_one_change(file)
  return file.kind == "created" or file.kind == "deleted" or #file.hunks == 0
end

local function changes_of(files)
  local changes = {}
  for _, file in ipairs(files) do
    if file.kind ~= "changed" or #file.hunks == 0 then
      table.insert(changes, { file = file })
    end
    for _, hunk in ipairs(M.is_one_change(file) and {} or file.hunks) do
      table.insert(changes, { file = file, hunk = hunk })
    end
  end
  return changes
end

local function query()
  sync.flush_all()
  return { folders = { vim.uri_from_fname(vim.fn.getcwd()) }, uris = sync.uris() }
end

--- Waits for the files that await review; nil and the cause if there is no answer.
function M.files_now()
  local result, problem = connection.wait_for("ropewalk/changes", query(), ANSWER_MS)
  return result and result.files, problem
end

--- Calls back with the changes under the working directory and in open files, and with the files
--- that could not be read.
function M.fetch(callback)
  connection.request("ropewalk/changes", query(), function(result, problem)
    if result then
      callback(changes_of(result.files), result.skipped)
    else
      message.warn(problem)
    end
  end)
end

local function entries(changes)
  listed = changes
  local items = {}
  for index, change in ipairs(changes) do
    local words = change.hunk and labels.hunk(change.hunk) or labels.file(change.file)
    items[index] = {
      filename = vim.uri_to_fname(change.file.uri),
      lnum = change.hunk and change.hunk.startLine + 1 or 1,
      text = change.is_gone and "(no longer as it was listed)" or words,
    }
  end
  return items
end

local function is_showing()
  return vim.fn.getqflist({ id = 0 }).id == list_id
end

local function has_focus()
  return vim.fn.win_gettype() == "quickfix" and is_showing()
end

-- Nothing if the list has dropped off the quickfix stack.
local function position()
  local found = list_id and vim.fn.getqflist({ id = list_id, idx = 0, nr = 0 })
  return found and found.id ~= 0 and found or nil
end

function M.open()
  M.fetch(function(changes, skipped)
    if #changes > 0 then
      vim.fn.setqflist({}, is_showing() and "r" or " ", { title = TITLE, items = entries(changes) })
      list_id = vim.fn.getqflist({ id = 0 }).id
      if vim.fn.mode() == "n" and vim.fn.getcmdwintype() == "" then -- else the person has moved on
        vim.cmd("botright copen " .. math.min(#changes + 1, 10))
      end
    end
    if #skipped > 0 then
      message.warn(("%d left out: %s"):format(#skipped, skipped[1].reason))
    elseif #changes == 0 then
      message.info("no changes to review.")
    end
  end)
end

function M.invalidate()
  is_outdated = true
end

local function key_of(change)
  return change.file.uri .. " " .. (change.hunk and change.hunk.id or change.file.through)
end

-- The listed rows in their places, each with its change as it is now, and then the new changes.
local function in_old_order(changes, is_choosing)
  local by_key, placed, rows = vim.defaulttable(function()
    return {}
  end), {}, {}
  for _, change in ipairs(changes) do
    table.insert(by_key[key_of(change)], change)
  end
  for _, old in ipairs(listed) do
    local now = table.remove(by_key[key_of(old)], 1)
    if now then
      placed[now], now.is_decided = true, old.is_decided
    end
    old.is_gone = not now
    old.successor = now or (is_choosing or not old.is_decided) and old or nil
    rows[#rows + 1] = old.successor
  end
  for _, change in ipairs(changes) do
    rows[#rows + 1] = not placed[change] and change or nil
  end
  return rows
end

local function row_of(rows, change)
  for row, each in ipairs(rows) do
    if each == change then
      return row
    end
  end
end

-- The next rows, and the one for the cursor: on the change that it was on, or else the one after.
local function arranged(changes, cursor)
  local is_choosing = has_focus() and vim.fn.mode() ~= "n"
  local rows, current = in_old_order(changes, is_choosing), nil
  for row = cursor, #listed do
    current = current or listed[row].successor
  end
  if has_focus() and (is_choosing or keys.idle_time() < STEADY_MS) then
    tidying:start(
      STEADY_MS,
      0,
      vim.schedule_wrap(function()
        M.invalidate()
        M.refresh()
      end)
    )
  else
    rows = changes
    if has_focus() and current and current.is_gone then
      table.insert(rows, math.min(cursor, #rows + 1), current)
    end
  end
  return rows, row_of(rows, current) or math.max(math.min(cursor, #rows), 1)
end

local function update(changes, before)
  local window = is_showing() and vim.fn.getqflist({ winid = 0 }).winid or 0
  local view = window ~= 0 and vim.api.nvim_win_call(window, vim.fn.winsaveview)
  local current = listed[before.idx]
  local rows, cursor = arranged(changes, view and view.lnum or before.idx)
  local index = row_of(rows, current and current.successor) or math.min(before.idx, #rows)
  vim.fn.setqflist({}, "r", { id = list_id, items = entries(rows), idx = math.max(index, 1) })
  if view then
    view.topline, view.lnum = math.max(view.topline + cursor - view.lnum, 1), cursor
    vim.api.nvim_win_call(window, function()
      vim.fn.winrestview(view)
    end)
  end
end

--- Brings an outdated list up to date where it is, without showing it.
function M.refresh()
  if is_asking or not (is_outdated and position()) then
    return
  end
  is_outdated, is_asking = false, true
  connection.request("ropewalk/changes", query(), function(result)
    is_asking = false
    local before = result and position()
    if before then
      update(changes_of(result.files), before)
    end
    M.refresh()
  end)
end

--- The changes on some rows of the quickfix window; none if it shows another list.
function M.changes_on(rows)
  return vim.tbl_filter(function(change)
    return not change.is_gone
  end, has_focus() and vim.list_slice(listed, rows.first + 1, rows.last) or {})
end

--- All the changes that the list shows, if it has the focus.
function M.shown()
  return has_focus() and M.changes_on({ first = 0, last = #listed }) or nil
end

--- Lets the rows of the changes that a command is about leave as soon as those have.
function M.expect_to_go(is_meant)
  for _, change in ipairs(listed) do
    change.is_decided = change.is_decided or is_meant(change)
  end
end

return M
