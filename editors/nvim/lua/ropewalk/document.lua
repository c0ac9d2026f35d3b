-- One file buffer, and what the daemon has been told of it.

local connection = require("ropewalk.connection")
local encoding = require("ropewalk.encoding")
local final_newline = require("ropewalk.final_newline")
local origin = require("ropewalk.origin")
local text = require("ropewalk.text")
local touched_lines = require("ropewalk.touched_lines")

-- Shared by all documents, so that a file that is opened again never repeats a version.
local latest_version = 0

--- @class ropewalk.Document
--- @field buffer integer
--- @field path string
--- @field uri string
--- @field version integer? Of the text that the daemon has; nil until it has one.
--- @field is_new boolean Whether Neovim has never seen the file on disk.
--- @field disk_stamp string? The file's status when the daemon last compared it with the buffer.
--- @field is_in_swap boolean? Whether the swap file has one of the texts since the last save.
--- @field version_to_save integer? Made by an agent's edit of a saved buffer, which the daemon saves.
local Document = {}
Document.__index = Document

function Document.new(buffer)
  local path = vim.api.nvim_buf_get_name(buffer)
  local self = { buffer = buffer, path = path, uri = vim.uri_from_fname(path), touched = {} }
  self.is_new = not vim.uv.fs_stat(path)
  return setmetatable(self, Document)
end

function Document:touch(first, old_last, new_last)
  touched_lines.add(self.touched, first, old_last, new_last)
end

--- Has the whole text sent with the next changes.
function Document:distrust()
  self.shape = nil
end

function Document:reloaded()
  self:distrust()
  self.is_new = not vim.uv.fs_stat(self.path)
  final_newline.forget(self.buffer)
end

--- Whether the daemon's text is behind the buffer's lines.
function Document:is_ahead()
  return #self.touched > 0 or not self.shape
end

--- Whether the daemon takes the buffer to have unsaved work.
function Document:was_dirty()
  return not self.state or self.state.dirty
end

--- Whether a name is that of the buffer's file. Events give it as it was typed, with its links.
function Document:is_named(name)
  return vim.fn.resolve(vim.fn.fnamemodify(name, ":p")) == vim.fn.resolve(self.path)
end

function Document:is_read_only()
  return vim.bo[self.buffer].readonly or not vim.bo[self.buffer].modifiable
end

function Document:whole_text(shape)
  local whole = text.of_rows(self.buffer, shape, 0, shape.rows)
  self.has_stray_bytes = not encoding.is_utf8(whole)
  return whole
end

-- Neovim's line events do not add up around an empty buffer, and the daemon's lines end at LF.
function Document:can_send_lines(shape)
  local known = self.shape
  return known
    and known.ending == shape.ending
    and shape.ending ~= "\r"
    and math.min(known.rows, shape.rows) > 0
    and known.rows + touched_lines.growth(self.touched) == shape.rows
end

function Document:content_changes(shape)
  if not self:can_send_lines(shape) then
    return { { text = self:whole_text(shape) } }
  end
  if shape.terminated ~= self.shape.terminated then
    self:touch(shape.rows - 1, shape.rows, shape.rows)
  end
  local changes = {}
  for index, span in ipairs(self.touched) do
    local first = span.first
    if span.last == shape.rows and not (shape.terminated and self.shape.terminated) then
      first = math.max(first - 1, 0) -- the line before may gain or lose its ending
    end
    local lines = text.of_rows(self.buffer, shape, first, span.last)
    self.has_stray_bytes = self.has_stray_bytes or not encoding.is_utf8(lines)
    changes[index] = {
      range = {
        start = { line = first, character = 0 },
        ["end"] = { line = span.first + span.was, character = 0 },
      },
      text = lines,
    }
  end
  return changes
end

function Document:advance(shape)
  latest_version = latest_version + 1
  self.version, self.shape, self.touched, self.state = latest_version, shape, {}, nil
end

--- Sends the whole text, as on a new connection.
function Document:open()
  local shape = text.shape(self.buffer)
  local whole = self:whole_text(shape)
  self:advance(shape)
  connection.notify("textDocument/didOpen", {
    textDocument = {
      uri = self.uri,
      languageId = vim.bo[self.buffer].filetype,
      version = self.version,
      text = whole,
    },
  })
  self:send_state(origin.take_base(self.buffer))
end

--- @return boolean # Whether there were any.
function Document:send_changes()
  final_newline.follow_undo(self.buffer)
  local shape = text.shape(self.buffer)
  if not self:is_ahead() and vim.deep_equal(shape, self.shape) then
    return false
  end
  local changes = self:content_changes(shape)
  self:advance(shape)
  connection.notify("textDocument/didChange", {
    textDocument = { uri = self.uri, version = self.version },
    contentChanges = changes,
  })
  return true
end

--- @param base? string|true What the buffer started from, in its first report.
function Document:send_state(base)
  local state = {
    dirty = vim.bo[self.buffer].modified,
    readOnly = self:is_read_only(),
    canSave = vim.o.write and vim.bo[self.buffer].fileformat ~= "mac",
    -- JSON cannot carry such bytes, so the daemon's text is not quite the buffer's.
    lossy = self.has_stray_bytes,
    encoding = encoding.of(self.buffer),
    bom = vim.bo[self.buffer].bomb and not vim.bo[self.buffer].binary,
  }
  if not vim.deep_equal(state, self.state) then
    self.state = state
    connection.notify("ropewalk/bufferState", { uri = self.uri, state = state, base = base })
  end
end

--- Looks whether stray bytes are gone, which takes the whole text and so is not done for typing.
function Document:recheck_stray_bytes()
  if self.has_stray_bytes then
    self:whole_text(text.shape(self.buffer))
  end
end

function Document:send_saved()
  self.is_new, self.state = false, nil
  origin.note(self.buffer)
  if not connection.is_connected() then
    origin.keep_text(self.buffer)
  end
  connection.notify("textDocument/didSave", { textDocument = { uri = self.uri } })
  self:send_state()
end

function Document:close()
  connection.notify("textDocument/didClose", { textDocument = { uri = self.uri } })
end

return Document
