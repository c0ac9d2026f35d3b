-- Saving and reloading a buffer on the daemon's behalf, without prompts or formatters.

local final_newline = require("ropewalk.final_newline")
local origin = require("ropewalk.origin")
local places = require("ropewalk.places")

local M = {}

-- Runs a command in a buffer, with options that last for that command alone.
local function run(buffer, command, options)
  return vim.api.nvim_buf_call(buffer, function()
    local before = {}
    local function set(name, value)
      vim.cmd(("noautocmd let &%s = %s"):format(name, vim.fn.string(value)))
    end
    for name, value in pairs(options) do
      before[name] = vim.fn.eval("&" .. name)
      set(name, value)
    end
    local succeeded = pcall(vim.cmd, "silent keepalt keepjumps " .. command)
    for name, value in pairs(before) do
      set(name, value)
    end
    return succeeded
  end)
end

--- The daemon is about to compare a saved buffer with its file. Any later write is someone else's.
function M.note_status(document)
  if not vim.bo[document.buffer].modified then
    document.disk_stamp = origin.stamp(document.path)
  end
end

--- @return boolean # Whether the buffer was written.
function M.save(document)
  local now = origin.stamp(document.path)
  if not now or now ~= document.disk_stamp or document:is_read_only() then
    return false
  end
  -- The ! stands in for Neovim's own check, which would prompt after a mere `touch`.
  return run(document.buffer, "noautocmd lockmarks write!", {
    ["l:fixendofline"] = final_newline.is_present(document.buffer) and 1 or 0,
  })
end

--- Writes the whole text to the swap file, if the buffer has one.
function M.preserve(buffer)
  run(buffer, "preserve", {})
end

-- An encoding that Neovim would not detect was the person's choice.
local function chosen_encoding(buffer)
  local name = vim.bo[buffer].fileencoding
  local detected = name == ""
    or vim.bo[buffer].bomb
    or vim.list_contains(vim.opt.fileencodings:get(), name)
  return not detected and name or nil
end

-- Gentler than :edit, as it keeps the buffer's options and listeners, but it goes by file times.
local function reload_if_outdated(buffer)
  local noticed = false
  local listener = vim.api.nvim_create_autocmd("FileChangedShell", {
    buffer = buffer,
    callback = function()
      noticed = true
      vim.v.fcs_choice = chosen_encoding(buffer) and "reload" or "edit"
    end,
  })
  run(buffer, "checktime " .. buffer, { ["l:autoread"] = 0 })
  vim.api.nvim_del_autocmd(listener)
  return noticed
end

--- Loads the file that a saved buffer is named after, as if for the first time.
function M.edit_again(buffer)
  local encoding = chosen_encoding(buffer)
  local quiet_about_swap_files = { shortmess = vim.o.shortmess:gsub("A", "") .. "A" }
  run(buffer, "edit" .. (encoding and " ++enc=" .. encoding or ""), quiet_about_swap_files)
end

local function can_reload(document)
  return not vim.bo[document.buffer].modified and origin.stamp(document.path) ~= nil
end

--- Does now what 'autoread' would do when Neovim next looks at the file.
function M.autoread(document)
  local buffer = document.buffer
  local is_on = vim.api.nvim_buf_call(buffer, function()
    return vim.o.autoread
  end)
  if is_on and can_reload(document) and origin.is_behind(buffer) and not document.is_new then
    places.keep_through_reload(buffer, function()
      reload_if_outdated(buffer)
    end)
  end
end

--- Loads the disk's text, unless the buffer has unsaved work.
function M.reload(document)
  local buffer = document.buffer
  if not can_reload(document) then
    return
  end
  places.keep_through_reload(buffer, function()
    -- :checktime always prompts about a file that was created after its buffer.
    if document.is_new or not reload_if_outdated(buffer) then
      M.edit_again(buffer)
    end
  end)
end

return M
