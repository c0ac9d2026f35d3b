-- :Ropewalk

local actions = require("ropewalk.review.actions")
local decisions = require("ropewalk.review.decisions")
local message = require("ropewalk.message")
local navigation = require("ropewalk.review.navigation")

local SCOPES = { "hunk", "file", "run" }
local SUBCOMMANDS = {
  changes = require("ropewalk.review.list").open,
  diff = require("ropewalk.review.diff").toggle,
  force = decisions.force,
  keep = actions.keep,
  keepall = actions.keep_all,
  next = navigation.next,
  preview = actions.preview,
  previous = navigation.previous,
  rest = decisions.rest,
  revert = actions.revert,
  save = require("ropewalk.unsaved").save,
  unrevert = decisions.unrevert,
}

local M = {}

local function scopes_of(name)
  return (name == "keep" or name == "revert") and SCOPES or {}
end

local function names()
  return vim.fn.sort(vim.tbl_keys(SUBCOMMANDS))
end

local function run(command)
  local name, scope, surplus = unpack(command.fargs)
  local subcommand = SUBCOMMANDS[name or "changes"]
  if not subcommand then
    message.explain({ "Use one of: " .. table.concat(names(), ", ") })
  elseif surplus or (scope and not vim.list_contains(scopes_of(name), scope)) then
    message.warn(("%s does not take `%s`"):format(name, surplus or scope))
  else
    subcommand({ scope = scope or "hunk", first = command.line1 - 1, last = command.line2 })
  end
end

local function complete(lead, line, column)
  local name, rest = line:sub(1, column):match("Rop%a*%s+(%S+)%s+(.*)")
  local words = not name and names() or rest:find("%s") and {} or scopes_of(name)
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, words)
end

function M.define()
  vim.api.nvim_create_user_command("Ropewalk", run, {
    nargs = "*",
    range = true,
    bar = true,
    complete = complete,
    desc = "Review agents' changes",
  })
end

return M
