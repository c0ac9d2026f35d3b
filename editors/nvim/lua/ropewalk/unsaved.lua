-- Unsaved buffers that the daemon has written to: the offer to save them, the note of a conflict
-- with the disk, and saving one after a merge without Neovim's warning.

local connection = require("ropewalk.connection")
local disk = require("ropewalk.disk")
local guard = require("ropewalk.guard")
local message = require("ropewalk.message")
local origin = require("ropewalk.origin")
local sync = require("ropewalk.sync")

local namespace = vim.api.nvim_create_namespace("ropewalk.unsaved")

local SAVE_KEY, SAVE_COMMAND = "<C-s>", "<Cmd>Ropewalk save<CR>"
local ANSWER_MS = 2000

local M = {}

-- Sets of documents.
local offered, conflicted = {}, {}
-- The buffer that shows the note.
local noted

function M.has_conflict(document)
  return conflicted[document] ~= nil
end

local function still_unsaved(documents)
  for document in pairs(documents) do
    local buffer = document.buffer
    if sync.of_buffer(buffer) ~= document or not vim.bo[buffer].modified then
      documents[document] = nil
    end
  end
  return vim.tbl_keys(documents)
end

local function where(documents)
  if #documents > 1 then
    return (" in %d files"):format(#documents)
  elseif documents[1].buffer ~= vim.api.nvim_get_current_buf() then
    return " in " .. message.printable(vim.fs.basename(documents[1].path))
  end
  return ""
end

-- The key is ours only while there is something to save, and never if the person has mapped it.
local function map_save_key(is_wanted)
  local present = vim.fn.maparg(SAVE_KEY, "n")
  if is_wanted and present == "" then
    vim.keymap.set("n", SAVE_KEY, SAVE_COMMAND, { desc = "Save agents' edits" })
  elseif not is_wanted and present == SAVE_COMMAND then
    pcall(vim.keymap.del, "n", SAVE_KEY)
  end
  return vim.fn.maparg(SAVE_KEY, "n") == SAVE_COMMAND
end

-- In the top right corner of the window, since Insert mode wipes a message off the screen.
local function show_note()
  if not (noted or next(offered) or next(conflicted)) then
    return
  end
  if noted and vim.api.nvim_buf_is_valid(noted) then
    vim.api.nvim_buf_clear_namespace(noted, namespace, 0, -1)
  end
  local conflicts, offers, note = still_unsaved(conflicted), still_unsaved(offered), nil
  local how = map_save_key(#offers > 0) and "CTRL-S saves" or ":Ropewalk save"
  if #conflicts > 0 then
    local words = (" Conflict with the disk%s: :Ropewalk diff "):format(where(conflicts))
    note = { words, "RopewalkConflict" }
  elseif #offers > 0 then
    note = { (" Ropewalk's edit is unsaved%s: %s "):format(where(offers), how), "RopewalkOffer" }
  end
  noted = note and vim.api.nvim_get_current_buf()
  if note then
    local mark = { virt_text = { note }, virt_text_pos = "right_align", strict = false }
    vim.api.nvim_buf_set_extmark(noted, namespace, vim.fn.line("w0") - 1, 0, mark)
  end
end

function M.offer_save(params)
  local document = sync.of_uri(params.uri)
  if document then
    offered[document] = true
    show_note()
  end
end

function M.disk_changed(params)
  local document = sync.of_uri(params.uri)
  if not document then
    return
  end
  conflicted[document] = params.outcome == "conflict" or nil
  show_note()
  if params.outcome == "conflict" then
    message.explain({ params.text, "", ":Ropewalk diff compares the two. :edit! takes the disk's." })
  elseif params.outcome == "gone" then
    message.explain({ params.text })
  elseif params.outcome == "merged" and vim.fn.mode() == "n" then
    message.info(params.text)
  end
end

--- Saves the buffers that have agents' edits, as the person's own :update would.
function M.save()
  local documents = still_unsaved(offered)
  for _, document in ipairs(documents) do
    vim.api.nvim_buf_call(document.buffer, function()
      vim.cmd("silent update")
    end)
  end
  show_note()
  message.info(
    #documents == 0 and "no agent's edit is unsaved." or next(offered) and "not saved." or "saved."
  )
end

-- Neovim asks before it overwrites a file that has changed, and forgets that only after a write.
local function before_write(event)
  local document = sync.of_buffer(event.buf)
  local is_own_file = document and document:is_named(event.match)
  if not (is_own_file and vim.bo[event.buf].modified and origin.is_behind(event.buf)) then
    return
  end
  sync.flush(event.buf)
  local stamp = origin.stamp(document.path)
  local answer = guard.allowing_edits(function()
    return connection.wait_for("ropewalk/willSave", { uri = document.uri }, ANSWER_MS)
  end)
  if answer and answer.holdsDisk then
    document.disk_stamp = stamp
    disk.save(document)
  end
end

-- The daemon merges such a change or tells of its conflict, so Neovim need not stop to ask.
local function on_file_changed(event)
  local is_ours = vim.v.fcs_reason == "conflict"
    and sync.of_buffer(event.buf)
    and connection.is_connected()
  if not is_ours and #vim.api.nvim_get_autocmds({ event = "FileChangedShell" }) == 1 then
    vim.v.fcs_choice = "ask" -- which is what happens with no such autocommand
  end
end

function M.watch(group)
  local function on(events, callback)
    vim.api.nvim_create_autocmd(events, { group = group, callback = callback })
  end
  on("BufWritePre", before_write)
  on("FileChangedShell", on_file_changed)
  on(
    { "BufEnter", "BufModifiedSet", "BufWritePost", "WinScrolled", "CursorMoved", "CursorMovedI" },
    show_note
  )
end

return M
