-- Previewing, keeping and reverting the changes that the person means.

local decisions = require("ropewalk.review.decisions")
local labels = require("ropewalk.review.labels")
local list = require("ropewalk.review.list")
local marks = require("ropewalk.review.marks")
local message = require("ropewalk.message")
local selection = require("ropewalk.review.selection")
local sync = require("ropewalk.sync")
local text = require("ropewalk.text")

local namespace = vim.api.nvim_create_namespace("ropewalk.preview")

local NOTHING_HERE = "no change to review here."

local M = {}

--- Shows who made the change at the cursor, when, and what it replaced.
function M.preview(rows)
  local change = selection.changes(rows)[1]
  local hunk = change and (change.hunk or change.file.hunks[1])
  if not hunk then
    return message.info(change and labels.file(change.file) or NOTHING_HERE)
  end
  local lines =
    { ("%s, %s"):format(labels.hunk(hunk), os.date("%Y-%m-%d %H:%M", math.floor(hunk.time))) }
  vim.list_extend(lines, labels.commands(hunk))
  local heading = #lines
  for _, line in ipairs(text.for_display(hunk.before)) do
    table.insert(lines, "-" .. line:gsub("%z", "^@"))
  end
  local float = message.float(lines)
  vim.api.nvim_buf_set_extmark(
    float,
    namespace,
    heading,
    0,
    { end_row = #lines, hl_group = "RopewalkRemovedLine", hl_eol = true, strict = false }
  )
end

local function send_for_run(verb, sessions)
  local function choose(session)
    if session then
      list.expect_to_go(function(change)
        return vim.iter(selection.sessions({ change })):any(function(each)
          return each.id == session.id
        end)
      end)
      decisions.send(verb, { { session = session.id } })
    end
  end
  if #sessions == 0 then
    message.info(NOTHING_HERE)
  elseif #sessions == 1 then
    choose(sessions[1])
  else
    vim.ui.select(sessions, {
      prompt = ("Which run to %s?"):format(verb),
      format_item = function(session)
        return ("%s (%s)"):format(labels.agent(session.agent), labels.agent(session.id))
      end,
    }, choose)
  end
end

-- The run at the cursor; else one of this file's; else one of any listed file's.
local function decide_run(verb, rows)
  local changes, file = selection.changes(rows), marks.file(vim.api.nvim_get_current_buf())
  if #changes > 0 or file or list.shown() then
    return send_for_run(
      verb,
      selection.sessions(#changes == 0 and file and { { file = file } } or changes)
    )
  end
  list.fetch(function(listed)
    send_for_run(verb, selection.sessions(listed))
  end)
end

local function decide(verb, wanted)
  sync.flush_all()
  if wanted.scope == "run" then
    return decide_run(verb, wanted)
  end
  local changes = selection.changes(wanted)
  local targets = wanted.scope == "file" and selection.files(wanted)
    or vim.tbl_map(function(change)
      return {
        uri = change.file.uri,
        hunk = change.hunk and change.hunk.id,
        through = change.file.through,
      }
    end, changes)
  list.expect_to_go(function(change)
    return vim.iter(targets):any(function(target)
      local hunk = change.hunk and change.hunk.id
      return target.uri == change.file.uri and (not target.hunk or target.hunk == hunk)
    end)
  end)
  if #targets == 0 then
    return message.info(NOTHING_HERE)
  end
  decisions.send(verb, targets)
end

function M.keep(wanted)
  decide("keep", wanted)
end

--- Keeps all that awaits review; in the list, all that it shows.
function M.keep_all()
  local function keep(changes)
    local folders, through = {}, 0
    for _, change in ipairs(changes) do
      folders[change.file.uri], through = true, math.max(through, change.file.through)
    end
    if #changes == 0 then
      return message.info("no changes to review.")
    end
    list.expect_to_go(function()
      return true
    end)
    decisions.send("keep", { { folders = vim.tbl_keys(folders), through = through } })
  end
  local shown = list.shown()
  if shown then
    keep(shown)
  else
    list.fetch(keep)
  end
end

function M.revert(wanted)
  decide("revert", wanted)
end

return M
