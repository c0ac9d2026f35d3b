-- Keeps the marks, the diff view and the list in step with the daemon, which computes the hunks.

local connection = require("ropewalk.connection")
local diff = require("ropewalk.review.diff")
local disk = require("ropewalk.disk")
local guard = require("ropewalk.guard")
local list = require("ropewalk.review.list")
local marks = require("ropewalk.review.marks")
local sync = require("ropewalk.sync")

-- Between answers, the marks follow typing as extmarks.
local AFTER_NEWS_MS, AFTER_TYPING_MS = 30, 300

local M = {}

local outdated = {}
-- Documents that have had hunks, which an undo or a redo can hide and bring back.
local reviewed = setmetatable({}, { __mode = "k" })
local timer = assert(vim.uv.new_timer())
local is_asking = false
local refresh

local function refresh_in(delay)
  if not timer:is_active() or timer:get_due_in() > delay then
    timer:start(delay, 0, vim.schedule_wrap(refresh))
  end
end

local function show(document, version, file)
  if sync.of_buffer(document.buffer) ~= document then
    return
  end
  reviewed[document] = reviewed[document] or file ~= nil
  if reviewed[document] and not guard.is_amid_command(document.buffer) then
    disk.autoread(document) -- marks describe the file, so the buffer must not lag behind it
  end
  if file and (document:is_ahead() or document.version ~= version) then
    outdated[document] = true -- the lines have moved since the question
  else
    marks.show(document.buffer, file)
    diff.refresh(document)
  end
end

function refresh()
  if is_asking then
    return
  end
  local versions, uris = {}, {}
  for document in pairs(outdated) do
    sync.flush(document.buffer)
    versions[document] = document.version
    table.insert(uris, document.uri)
  end
  outdated = {}
  list.refresh()
  if #uris == 0 then
    return
  end
  is_asking = true
  connection.request("ropewalk/changes", { uris = uris }, function(result)
    is_asking = false
    local files = {}
    for _, file in ipairs(result and result.files or {}) do
      files[vim.fn.resolve(vim.uri_to_fname(file.uri))] = file
    end
    for document, version in pairs(result and versions or {}) do
      show(document, version, files[vim.fn.resolve(document.path)])
    end
    if next(outdated) then
      refresh_in(AFTER_NEWS_MS)
    end
  end)
end

function M.opened(document)
  outdated[document] = true
  refresh_in(AFTER_NEWS_MS)
end

function M.changed(document)
  if reviewed[document] then
    outdated[document] = true
    list.invalidate()
    refresh_in(AFTER_TYPING_MS)
  end
end

function M.closed(document)
  outdated[document] = nil
  marks.show(document.buffer, nil)
end

function M.changes_updated(params)
  for _, uri in ipairs(params.uris) do
    local document = sync.of_uri(uri)
    if document then
      outdated[document] = true
    end
  end
  list.invalidate()
  refresh_in(AFTER_NEWS_MS)
end

return M
