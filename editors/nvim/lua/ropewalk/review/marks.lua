-- Signs, highlights and labels on the lines that await review.

local labels = require("ropewalk.review.labels")

local namespace = vim.api.nvim_create_namespace("ropewalk.review")

local HIGHLIGHTS = {
  RopewalkAdded = "Added",
  RopewalkChanged = "Changed",
  RopewalkRemoved = "Removed",
  RopewalkAddedLine = "DiffAdd",
  RopewalkChangedLine = "DiffChange",
  RopewalkRemovedLine = "DiffDelete",
  RopewalkLabel = "Comment",
  RopewalkOffer = "Comment",
  RopewalkConflict = "WarningMsg",
}
-- Under syntax colours, and under diagnostics in the sign column.
local LINE_PRIORITY, SIGN_PRIORITY = 40, 9

local M = {}

-- By buffer: the daemon's `file`, and its `hunks` by extmark.
local shown = {}

function M.define_highlights(group)
  local function define()
    for name, link in pairs(HIGHLIGHTS) do
      vim.api.nvim_set_hl(0, name, { link = link, default = true })
    end
  end
  define()
  vim.api.nvim_create_autocmd("ColorScheme", { group = group, callback = define })
end

local function label(words)
  return { { " " .. words, "RopewalkLabel" } }
end

local function place(buffer, hunk)
  local last_row = vim.api.nvim_buf_line_count(buffer) - 1
  local row = math.min(hunk.startLine, last_row)
  local mark = {
    virt_text = label(labels.hunk(hunk)),
    hl_mode = "combine",
    priority = SIGN_PRIORITY,
    strict = false,
  }
  if hunk.startLine == hunk.endLine then
    mark.sign_text, mark.sign_hl_group =
      hunk.startLine > last_row and "▁" or "▔", "RopewalkRemoved"
  else
    local kind = hunk.before == "" and "RopewalkAdded" or "RopewalkChanged"
    mark.sign_text, mark.sign_hl_group = "▎", kind
    mark.end_row = math.min(hunk.endLine - 1, last_row)
    mark.end_col = #vim.api.nvim_buf_get_lines(buffer, mark.end_row, mark.end_row + 1, true)[1]
    vim.api.nvim_buf_set_extmark(buffer, namespace, row, 0, {
      end_row = mark.end_row + 1,
      hl_group = kind .. "Line",
      hl_eol = true,
      priority = LINE_PRIORITY,
      strict = false,
    })
  end
  return vim.api.nvim_buf_set_extmark(buffer, namespace, row, 0, mark)
end

local function draw(buffer, file)
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for _, hunk in ipairs(file and file.hunks or {}) do
    shown[buffer].hunks[place(buffer, hunk)] = hunk
  end
  local event = file and labels.file(file)
  if event then
    vim.api.nvim_buf_set_extmark(
      buffer,
      namespace,
      0,
      0,
      { virt_text = label(event), virt_text_pos = "right_align", hl_mode = "combine" }
    )
  end
end

--- Replaces a buffer's marks with those of one of the daemon's files, or with none.
function M.show(buffer, file)
  if not (file or shown[buffer]) then
    return
  end
  shown[buffer] = file and { file = file, hunks = {} }
  if vim.api.nvim_buf_is_valid(buffer) then
    draw(buffer, file)
  end
  vim.schedule(function() -- not now, as the buffer may be halfway through unloading
    vim.cmd.redrawstatus({ bang = true })
    vim.api.nvim_exec_autocmds(
      "User",
      { pattern = "RopewalkReview", modeline = false, data = { buffer = buffer } }
    )
  end)
end

--- What the daemon last said of a buffer's file, if that awaits review.
function M.file(buffer)
  return shown[buffer] and shown[buffer].file
end

--- A move or a deletion counts as a change, even without hunks.
function M.count(buffer)
  return shown[buffer] and math.max(#shown[buffer].file.hunks, 1) or 0
end

--- A buffer's hunks in order, each with the rows that it covers now, from `first` up to `last`.
--- @return { hunk: table, first: integer, last: integer }[]
function M.placed(buffer)
  local hunks, placed = shown[buffer] and shown[buffer].hunks or {}, {}
  local last_row = vim.api.nvim_buf_line_count(buffer) - 1
  for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(buffer, namespace, 0, -1, { details = true })) do
    local id, row, _, details = unpack(mark)
    if hunks[id] then
      local first = math.min(row, last_row)
      local last = math.max(first, math.min(details.end_row or first, last_row)) + 1
      table.insert(placed, { hunk = hunks[id], first = first, last = last })
    end
  end
  return placed
end

return M
