-- Sending keeps and reverts to the daemon, and what can follow one: forcing it, or taking it back.

local connection = require("ropewalk.connection")
local message = require("ropewalk.message")
local sync = require("ropewalk.sync")
local text = require("ropewalk.text")

local DONE = {
  keep = "kept.",
  revert = "reverted. :Ropewalk unrevert takes that back.",
  unrevert = "the revert was taken back.",
}

local M = {}

-- For each command that reverted something, its operations as targets, oldest first.
local reverts = {}
-- The last command, if it met a conflict: its `job`, and what the daemon answered.
local refused

local function explain(job, result)
  local lines = text.for_display(result.text)
  local verb = job.verb == "revert" and "Revert" or "Restore"
  local choices = {
    result.canForce and (":Ropewalk force  %s anyway, over the later changes"):format(verb) or nil,
  }
  if result.hasRest or (result.code == "undo_conflict" and #job.targets > 1) then
    table.insert(choices, (":Ropewalk rest   %s the rest, and leave this"):format(verb))
  end
  refused = #choices > 0 and { job = job, result = result } or nil
  message.warn(result.summary or lines[1])
  message.explain(#choices > 0 and vim.list_extend(lines, { "", unpack(choices) }) or lines, true)
end

local function remember(job, result)
  if job.verb == "revert" and result.operation then
    if not job.operations then
      job.operations = {}
      table.insert(reverts, job.operations)
    end
    table.insert(job.operations, { operation = result.operation })
  end
end

-- One target after the other from the last, as each may move the lines of the next. It never
-- waits: a revert comes back to this editor as an edit.
local function run(job, options)
  local target = job.targets[#job.targets]
  if not target then
    local tell = job.unchanged and message.warn or message.info
    tell(job.unchanged or DONE[job.verb])
    return #job.notes > 0 and message.explain(job.notes, true)
  end
  local params = vim.tbl_extend("force", target, options or {})
  connection.request("ropewalk/" .. job.verb, params, function(result, problem)
    if not result then
      return message.warn(problem)
    elseif not result.ok then
      if result.code == "nothing_to_undo" then
        table.remove(job.targets)
      end
      return explain(job, result)
    end
    table.remove(job.targets)
    remember(job, result)
    local lines = text.for_display(result.text)
    if job.verb ~= "keep" and not result.operation then
      job.unchanged = not job.operations and result.summary or nil
    elseif options and #lines > 1 then -- what was overwritten, or left
      vim.list_extend(job.notes, lines)
    end
    run(job)
  end)
end

--- @param verb "keep"|"revert"|"unrevert"
--- @param targets table[] The params of each request.
function M.send(verb, targets)
  refused = nil
  sync.flush_all()
  run({ verb = verb, targets = targets, notes = {} })
end

--- Takes back the last revert that has not been taken back.
function M.unrevert()
  while #reverts > 0 and #reverts[#reverts] == 0 do
    table.remove(reverts)
  end
  if #reverts == 0 then
    return message.info("no revert to take back.")
  end
  M.send("unrevert", reverts[#reverts])
end

local function take_refused()
  local last = refused
  refused = nil
  if not last then
    message.info("no revert has met a conflict.")
  end
  return last
end

--- Repeats the refused command over the changes that were in its way.
function M.force()
  local last = take_refused()
  if last then
    run(last.job, { force = true })
  end
end

--- Repeats the refused command without the files or the change in conflict.
function M.rest()
  local last = take_refused()
  if last and last.result.hasRest then
    run(last.job, { rest = true })
  elseif last and #last.job.targets > 1 then
    table.remove(last.job.targets)
    run(last.job)
  elseif last then
    refused = last
    message.info("there is no rest: all of it is in conflict.")
  end
end

return M
