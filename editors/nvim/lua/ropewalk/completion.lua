-- Gets edits past Insert mode completion, which remembers the line and column where its word starts
-- and deletes back to there on the next key. Nothing can correct that memory, so an edit that would
-- move the word waits for the completion to end, or ends it in a pause.

local keys = require("ropewalk.keys")

-- A menu of keywords can be opened again as it was. Any other is only closed, so it gets longer.
local PAUSE_TO_REOPEN_MS, PAUSE_TO_CLOSE_MS = 250, 8000

local M = {}

-- Whether the completion under way is one of keywords that we have opened again.
local is_reopened = false

local function displaces(buffer, edits)
  if buffer ~= vim.api.nvim_get_current_buf() or not vim.fn.mode(true):find("^[iR]v?c") then
    return false
  end
  local row = vim.fn.line(".") - 1
  return vim.iter(edits):any(function(edit)
    local first, last = edit.range.start.line, edit.range["end"].line
    local _, new_breaks = edit.newText:gsub("\n", "")
    return first <= row and (row <= last or new_breaks ~= last - first)
  end)
end

-- The keyword menu, with the `word` that stands in the text, the `start` that was typed of it, and
-- the match that was `inserted` for the rest. Nil if the text is not explained by that.
local function keyword_menu()
  local menu = vim.fn.complete_info({ "mode", "items", "matches", "selected" })
  if not (menu.mode == "keyword" or is_reopened) or vim.fn.mode(true) ~= "ic" then
    return nil
  elseif vim.fn.eval("exists('+autocomplete') ? &autocomplete : 0") == 1 then
    return nil -- it changes what complete() selects
  end
  menu.is_shown = vim.fn.pumvisible() == 1
  local head, typed = keys.before_cursor(), keys.typed()
  menu.word = vim.fn.matchstr(head, [[\k*$]])
  menu.start = typed:sub(#head - #menu.word + 1)
  menu.matches = vim.tbl_filter(function(item)
    return menu.is_shown and item.match or not menu.is_shown and item.word == menu.word
  end, menu.items)
  if head == typed then
    return menu
  end
  for index, match in ipairs(menu.matches) do
    if match.word == menu.word then
      menu.inserted = index - 1 -- the arrow keys may have selected another since
      return menu
    end
  end
end

--- Whether edits must wait for the person to finish a completion.
function M.is_in_the_way(buffer, edits)
  return displaces(buffer, edits)
    and keys.idle_time() < (keyword_menu() and PAUSE_TO_REOPEN_MS or PAUSE_TO_CLOSE_MS)
end

local function reopen(menu)
  local row, last = vim.fn.line("."), vim.fn.col(".") - 1
  local first = last - #menu.word
  if menu.inserted then -- so that CTRL-E goes back to what was typed
    vim.api.nvim_buf_set_text(0, row - 1, first, row - 1, last, { menu.start })
    vim.api.nvim_win_set_cursor(0, { row, first + #menu.start })
  end
  local own = vim.api.nvim_get_option_value("completeopt", { scope = "local" })
  if menu.is_shown or not menu.inserted then
    local flags = vim.tbl_filter(function(flag)
      return flag ~= "noinsert" or menu.selected >= 0 -- with it, Enter would only close the menu
    end, vim.split(own ~= "" and own or vim.go.completeopt, ",", { trimempty = true }))
    vim.bo.completeopt = table.concat({ "noselect", unpack(flags) }, ",")
  end
  vim.fn.complete(first + 1, menu.matches)
  vim.bo.completeopt = own
  is_reopened = true
  vim.api.nvim_create_autocmd("CompleteDone", {
    once = true,
    callback = function()
      is_reopened = false
    end,
  })
  if menu.is_shown and menu.inserted then
    vim.api.nvim_select_popupmenu_item(menu.inserted, true, false, {})
    local steps = menu.selected - menu.inserted
    local arrow = vim.keycode(steps > 0 and "<Down>" or "<Up>")
    vim.api.nvim_feedkeys(arrow:rep(math.abs(steps)), "in", false)
  elseif menu.is_shown and menu.selected >= 0 then
    vim.api.nvim_select_popupmenu_item(menu.selected, false, false, {})
  end
end

-- Nothing but a key ends a completion, so an empty one takes its place.
local function close()
  vim.fn.complete(vim.fn.col("."), {})
end

--- Closes a completion that edits would displace, leaving the text as it is.
--- @return function # To call after the edits. It brings the menu back, where that is possible.
function M.suspend(buffer, edits)
  if not displaces(buffer, edits) then
    return function() end
  end
  local menu = keyword_menu()
  close()
  return function()
    if menu and vim.endswith(keys.before_cursor(), menu.word) then
      reopen(menu)
    else
      close()
    end
  end
end

return M
