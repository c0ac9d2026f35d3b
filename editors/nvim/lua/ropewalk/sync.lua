-- Keeps a document for every file buffer, and the daemon's copy of it up to date.

local Document = require("ropewalk.document")
local connection = require("ropewalk.connection")
local final_newline = require("ropewalk.final_newline")
local origin = require("ropewalk.origin")
local swap = require("ropewalk.swap")

-- The daemon asks before it uses a buffer, so typing need not be sent key by key.
local TYPING_DELAY_MS = 100
local MOST_BYTES = 256 * 1024 * 1024
local FILE_OPTIONS =
  "binary,bomb,buftype,endofline,fileencoding,fileformat,modifiable,modified,readonly,write"

local M = {}

--- @type table<integer, ropewalk.Document>
local documents = {}
-- A listener can only be removed from inside, so a buffer keeps its one until it is unloaded.
local listened_to = {}
local observer
local timer = assert(vim.uv.new_timer())

--- @return ropewalk.Document?
function M.of_buffer(buffer)
  return documents[buffer]
end

--- @return ropewalk.Document?
function M.of_uri(uri)
  for _, document in pairs(documents) do
    if document.uri == uri then
      return document
    end
  end
end

function M.uris()
  return vim.tbl_map(function(document)
    return document.uri
  end, vim.tbl_values(documents))
end

--- On Windows a path starts with a drive or a share. No URL's scheme is one letter long.
local function is_absolute(name)
  return name:match("^[/\\]") ~= nil or name:match("^%a:[/\\]") ~= nil
end

local function is_file(buffer)
  return vim.api.nvim_buf_is_loaded(buffer)
    and vim.bo[buffer].buftype == ""
    and is_absolute(vim.api.nvim_buf_get_name(buffer))
end

local function close(buffer)
  local document = documents[buffer]
  if document then
    documents[buffer] = nil
    document:close()
    observer.closed(document)
  end
end

local function open(document)
  if connection.is_connected() then
    document:open()
    observer.opened(document)
  end
end

local function flush_soon(delay)
  if delay == 0 or not timer:is_active() then
    timer:start(delay, 0, vim.schedule_wrap(M.flush_all))
  end
end

local function listen(buffer)
  listened_to[buffer] = listened_to[buffer]
    or vim.api.nvim_buf_attach(buffer, false, {
      on_lines = function(_, _, _, first, old_last, new_last)
        local document = documents[buffer]
        if document then
          document:touch(first, old_last, new_last)
          -- That a buffer has unsaved work is urgent: it keeps the daemon off the file.
          flush_soon(document.state and not document.state.dirty and 0 or TYPING_DELAY_MS)
        end
      end,
      on_reload = function()
        if documents[buffer] then
          documents[buffer]:reloaded()
          flush_soon(0)
        end
      end,
      on_detach = function()
        listened_to[buffer] = nil
        final_newline.forget(buffer)
        close(buffer)
      end,
    })
end

local function adopt(buffer)
  local document = Document.new(buffer)
  local bytes = vim.api.nvim_buf_get_offset(buffer, vim.api.nvim_buf_line_count(buffer))
  if bytes <= MOST_BYTES and vim.fn.isdirectory(document.path) == 0 then
    documents[buffer] = document
    listen(buffer)
    open(document)
  end
end

local function send_changes(document)
  if document:send_changes() then
    observer.changed(document)
  end
end

--- Tells the daemon all that is new of a buffer, its name and its kind included.
function M.flush(buffer)
  local document, wanted = documents[buffer], is_file(buffer)
  if document and wanted and document.path == vim.api.nvim_buf_get_name(buffer) then
    local was_unsaved = vim.bo[buffer].modified or document:is_ahead() or document:was_dirty()
    send_changes(document)
    if was_unsaved and origin.was_saved_unnoticed(buffer) then
      document:send_saved() -- or the daemon would merge that save as someone else's change
    end
    document:send_state()
  else
    close(buffer)
    if wanted then
      adopt(buffer)
    end
  end
end

function M.flush_all()
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    M.flush(buffer)
    if documents[buffer] then
      swap.begin(documents[buffer])
    end
  end
end

--- Starts a new connection off with every buffer.
function M.open_all()
  for _, document in pairs(documents) do
    open(document)
  end
  M.flush_all()
  connection.notify("ropewalk/ready", vim.empty_dict())
end

--- Copies the saved buffers, for a daemon that will not know what they were.
function M.keep_origins()
  for _, buffer in ipairs(vim.tbl_filter(is_file, vim.api.nvim_list_bufs())) do
    origin.keep_text(buffer)
  end
end

local function loaded(event)
  local buffer = event.buf
  if vim.bo[buffer].modified then -- it was recovered, so only the daemon can know its base
    origin.forget(buffer)
    close(buffer)
  elseif is_file(buffer) then
    origin.note(buffer)
    if not (documents[buffer] and connection.is_connected()) then
      origin.keep_text(buffer)
    end
  end
end

local function written(event)
  local document = documents[event.buf]
  if document and document:is_named(event.match) then
    final_newline.saved(event.buf)
    document.is_in_swap = false
    send_changes(document)
    document:send_saved()
  end
end

--- @param listener { opened: function, changed: function, closed: function } Each gets a document.
function M.watch(group, listener)
  observer = listener
  local function on(events, pattern, callback)
    vim.api.nvim_create_autocmd(events, { group = group, pattern = pattern, callback = callback })
  end
  -- Not at once: :vimgrep and its like load many buffers that are gone by the next tick.
  local function look_again()
    flush_soon(0)
  end
  on({ "BufReadPost", "BufNewFile", "BufFilePost", "BufEnter", "BufWritePost" }, "*", look_again)
  on("OptionSet", FILE_OPTIONS, look_again)
  on("BufWritePre", "*", function(event)
    final_newline.follow_undo(event.buf)
  end)
  on("BufWritePost", "*", written)
  on({ "BufReadPost", "BufNewFile" }, "*", loaded)
  on({ "BufUnload", "BufFilePre" }, "*", function(event)
    origin.forget(event.buf)
  end)
  M.keep_origins()
  look_again()
end

return M
