-- Telling the person something, without a prompt and without trusting the text.

local M = {}

--- One line in which control and invisible characters are spelled out.
function M.printable(text)
  return vim.fn.strtrans((text:gsub("%z", "^@")))
end

--- Shows lines in a window at the cursor, which closes when the cursor moves.
--- @return integer buffer
function M.float(lines)
  return (vim.lsp.util.open_floating_preview(lines, "", { border = "rounded", focus = false }))
end

-- A message that wraps, or follows another on the screen, would raise a hit-enter prompt.
local function show(text, level)
  local line = "Ropewalk: " .. M.printable(text)
  local room = math.max(vim.v.echospace, 20) - 1
  local fits = vim.fn.strdisplaywidth(line) <= room
  if not fits then
    line = vim.fn.matchstr(line, ([[^.*\%%<%dv]]):format(room + 1)) .. "…"
  end
  vim.cmd.redraw()
  vim.notify(line, level)
  return fits
end

local explanation

local function close_explanation()
  if explanation and vim.api.nvim_win_is_valid(explanation) then
    vim.api.nvim_win_close(explanation, true)
  end
  explanation = nil
end

--- Shows a message whole, in a window above the command line that closes at the next command.
--- @param may_focus? boolean Whether to enter the window if it has to be scrolled.
function M.explain(lines, may_focus)
  if vim.fn.getcmdwintype() ~= "" then -- no window can open there
    return show(lines[1], vim.log.levels.WARN)
  end
  close_explanation()
  local buffer = vim.api.nvim_create_buf(false, true)
  local shown = vim.tbl_map(function(line)
    return (line:gsub("[%z\n]", "^@"))
  end, lines)
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, shown)
  vim.bo[buffer].bufhidden, vim.bo[buffer].modifiable = "wipe", false
  local bottom = vim.o.lines - vim.o.cmdheight - 1
  local window = vim.api.nvim_open_win(buffer, false, {
    relative = "editor",
    anchor = "SW",
    row = bottom,
    col = 0,
    width = math.max(vim.o.columns - 2, 1),
    height = 1,
    style = "minimal",
    border = "rounded",
    title = " Ropewalk ",
    noautocmd = true,
  })
  explanation = window
  vim.wo[window].wrap, vim.wo[window].linebreak = true, true
  local needed, room = vim.api.nvim_win_text_height(window, {}).all, math.max(bottom - 2, 1)
  vim.api.nvim_win_set_height(window, math.min(needed, room))
  vim.keymap.set("n", "q", close_explanation, { buffer = buffer })
  if needed > room and may_focus and vim.fn.mode() == "n" then
    vim.api.nvim_win_set_config(window, { footer = " scroll for more; q closes " })
    vim.api.nvim_set_current_win(window)
  end
  -- Typing does not close it, as it may have opened in the middle of a word.
  local place = { vim.api.nvim_get_current_win(), vim.fn.line(".") }
  vim.api.nvim_create_autocmd({ "CursorMoved", "InsertEnter", "CmdlineLeave", "BufEnter" }, {
    group = vim.api.nvim_create_augroup("ropewalk.explanation", {}),
    callback = function(event)
      local now = { vim.api.nvim_get_current_win(), vim.fn.line(".") }
      local is_reading = now[1] == window
        or event.event == "CursorMoved" and vim.deep_equal(now, place)
      if is_reading and event.event ~= "CmdlineLeave" then
        return false
      end
      vim.schedule(function()
        if explanation == window then
          close_explanation()
        end
      end)
      return true
    end,
  })
end

function M.info(text)
  show(text, vim.log.levels.INFO)
end

--- One that is too long for the command line is also shown whole.
function M.warn(text)
  if not show(text, vim.log.levels.WARN) then
    M.explain({ text })
  end
end

return M
