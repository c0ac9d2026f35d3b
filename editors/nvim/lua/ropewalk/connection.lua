-- The one connection to the daemon, which is made again whenever it is lost.
--
-- It is no vim.lsp client: those share their change tracking and debounce with the person's other
-- servers, and show up in every picker and "stop all".

local message = require("ropewalk.message")

local PROTOCOL = 1
local FIRST_RETRY_MS, LONGEST_RETRY_MS = 100, 15000
local FAILURES_BEFORE_WARNING = 3
-- A command that stays silent is still waited for, as a busy machine may be slow to start it.
local SILENCE_BEFORE_WARNING_MS = 10000

local M = {
  --- @type string[]?
  cmd = nil,
  --- Why the last attempt to connect failed.
  --- @type string?
  problem = nil,
}

-- One run of `cmd`. Callbacks compare theirs with this, as they may outlive it.
local current
local failures, has_warned = 0, false

function M.is_connected()
  return current ~= nil and current.initialized
end

--- Dropped while there is no connection, since a new one starts from the whole text.
function M.notify(method, params)
  if M.is_connected() then
    current.rpc.notify(method, params)
  end
end

local function without_nulls(value)
  if type(value) == "table" then
    for key, item in pairs(value) do
      value[key] = without_nulls(item)
    end
  end
  if value == vim.NIL then
    return nil
  end
  return value
end

--- Calls back exactly once: with the result, or with nil and the cause.
--- @param callback fun(result: table?, problem: string?)
function M.request(method, params, callback)
  if not M.is_connected() then
    return callback(nil, "not connected; see :checkhealth ropewalk")
  end
  local waiting = current.waiting
  local function finish(failure, result)
    if waiting[finish] then
      waiting[finish] = nil
      callback(without_nulls(result), failure and failure.message)
    end
  end
  waiting[finish] = true
  current.rpc.request(method, next(params) and params or vim.empty_dict(), finish)
end

--- Gives the result, or nil and the cause. The daemon's requests are answered meanwhile.
function M.wait_for(method, params, milliseconds)
  local answer
  M.request(method, params, function(result, problem)
    answer = { result = result, problem = problem }
  end)
  vim.wait(milliseconds, function()
    return answer ~= nil
  end, 1)
  answer = answer or { problem = "the daemon did not answer" }
  return answer.result, answer.problem
end

local function abandon()
  local waiting = current and current.waiting or {}
  current = nil
  for finish in pairs(waiting) do
    finish({ message = "lost the connection to the daemon" })
  end
end

local function warn()
  if not has_warned then
    has_warned = true
    message.warn("cannot connect; see :checkhealth ropewalk")
  end
end

local connect

local function retry(handlers, problem)
  if M.is_connected() then
    handlers.disconnected()
  end
  abandon()
  M.problem, failures = problem, failures + 1
  if failures == FAILURES_BEFORE_WARNING then
    warn()
  end
  vim.cmd.redrawstatus({ bang = true })
  local pause = { initialized = false, waiting = {} }
  current = pause
  vim.defer_fn(function()
    if current == pause then
      connect(handlers)
    end
  end, math.min(FIRST_RETRY_MS * 2 ^ (failures - 1), LONGEST_RETRY_MS))
end

local function dispatchers(run, handlers)
  return {
    notification = function(method, params)
      if current == run and handlers.notifications[method] then
        handlers.notifications[method](without_nulls(params))
      end
    end,
    server_request = function(method, params)
      local handler = current == run and handlers.requests[method]
      if not handler then
        return nil, vim.lsp.rpc.rpc_response_error(vim.lsp.protocol.ErrorCodes.MethodNotFound)
      end
      return handler(without_nulls(params)) or vim.NIL
    end,
    on_exit = vim.schedule_wrap(function(code)
      if current == run then
        retry(handlers, ("`%s` exited with code %d."):format(table.concat(M.cmd, " "), code))
      end
    end),
  }
end

function connect(handlers)
  local run = { initialized = false, waiting = {} }
  current = run
  local started, rpc = pcall(vim.lsp.rpc.start, M.cmd, dispatchers(run, handlers))
  if not (started and rpc) then
    return retry(handlers, ("`%s` could not be started."):format(M.cmd[1]))
  end
  run.rpc = rpc
  vim.defer_fn(function()
    if current == run and not run.initialized then
      M.problem = ("`%s` does not answer."):format(table.concat(M.cmd, " "))
      warn()
    end
  end, SILENCE_BEFORE_WARNING_MS)
  rpc.request("initialize", {
    processId = vim.uv.os_getpid(),
    clientInfo = { name = "Neovim" },
    capabilities = { general = { positionEncodings = { "utf-8" } } },
    initializationOptions = {
      ropewalk = { protocol = PROTOCOL, role = "plugin" },
      documentSymbols = false,
    },
  }, function(refusal)
    if current ~= run then
      return
    elseif refusal then
      rpc.terminate()
      return retry(handlers, refusal.message)
    end
    run.initialized, M.problem, failures = true, nil, 0
    M.notify("initialized", vim.empty_dict())
    handlers.connected()
    vim.cmd.redrawstatus({ bang = true })
    if has_warned then
      has_warned = false
      message.info("connected.")
    end
  end)
end

--- Leaves for good, which tells the daemon that no unsaved work is coming back.
function M.stop()
  M.request("shutdown", {}, function() end)
  if M.is_connected() then
    M.notify("exit", vim.empty_dict())
  elseif current and current.rpc then
    current.rpc.terminate()
  end
  abandon()
end

--- @param cmd string[]
--- @param handlers { connected: function, disconnected: function, requests: table, notifications: table }
function M.start(cmd, handlers)
  if current and current.rpc then
    current.rpc.terminate()
  end
  abandon()
  M.cmd, M.problem, failures = cmd, nil, 0
  connect(handlers)
end

return M
