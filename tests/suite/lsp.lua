-- Drives `diorama lsp` through Neovim's own client. It ends with status 1 at the first thing that is not so.
local client

local function same(actual, expected)
  assert(vim.deep_equal(actual, expected), vim.inspect(actual) .. " is not " .. vim.inspect(expected))
end

local function text() return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n") end
local function has(part) assert(text():find(part, 1, true), part .. " is not in\n" .. text()) end

local function open(name)
  vim.cmd("hide edit " .. name)
  vim.lsp.buf_attach_client(0, client)
  assert(vim.wait(60000, function() return vim.lsp.get_client_by_id(client).initialized end, 5))
end

local function ask(method, params)
  params = vim.tbl_extend("force", { textDocument = vim.lsp.util.make_text_document_params() }, params or {})
  local answer = vim.lsp.buf_request_sync(0, "textDocument/" .. method, params, 60000)[client]
  return answer.result, answer.error or answer.err
end

-- The row, and the byte and UTF-16 column, of the `|` in a piece of the text.
local function find(piece)
  for row, line in ipairs(vim.api.nvim_buf_get_lines(0, 0, -1, true)) do
    local start = line:find(piece:gsub("|", ""), 1, true)
    if start then
      local byte = start - 2 + (piece:find("|", 1, true) or 1)
      return row - 1, byte, select(2, vim.str_utfindex(line, byte))
    end
  end
  error(piece .. " is not in\n" .. text())
end

local function at(piece)
  local row, _, units = find(piece)
  return { position = { line = row, character = units } }
end

local function type_over(old, new)
  local row, byte = find(old)
  vim.api.nvim_buf_set_text(0, row, byte, row, byte + #old, { new })
end

local function problems(count)
  ask("documentSymbol")
  assert(vim.wait(60000, function() return #vim.diagnostic.get(0) == count end, 5), vim.inspect(vim.diagnostic.get(0)))
  return vim.diagnostic.get(0)
end

local function completes(typed, ...)
  type_over("/* here */", typed .. "§")
  local labels = vim.tbl_map(function(item) return item.label end, ask("completion", at("|§")).items)
  type_over(typed .. "§", "/* here */")
  for _, label in ipairs({ ... }) do
    assert(vim.tbl_contains(labels, label), label .. " is not offered after " .. typed .. ": " .. vim.inspect(labels))
  end
  return labels
end

local function hover(piece, part)
  local said = ask("hover", at(piece)).contents.value
  assert(said:find(part, 1, true), said)
end

local function rename(piece, name)
  local edit, refusal = ask("rename", vim.tbl_extend("force", at(piece), { newName = name }))
  if edit then vim.lsp.util.apply_workspace_edit(edit, "utf-16") end
  return refusal
end

local function fixes(good, bad, count)
  local before = text()
  type_over(good, bad)
  local row = problems(count or 1)[1].lnum
  local place = { line = row, character = 0 }
  local actions = ask("codeAction", { range = { start = place, ["end"] = place }, context = { diagnostics = {} } })
  assert(actions[1], "no fix for " .. bad)
  vim.lsp.util.apply_workspace_edit(actions[1].edit, "utf-16")
  same(text(), before)
  problems(0)
end

local function run()
  client = vim.lsp.start_client({ cmd = { vim.env.DIORAMA, "lsp" }, flags = { debounce_text_changes = 0 } })
  open("scene.ron")
  problems(0)

  type_over('color: "tomato"', 'colour: "tomato"')
  local problem, row, byte = problems(1)[1], find("colour")
  same({ problem.lnum, problem.col, problem.end_col }, { row, byte, byte + 6 })
  type_over("colour", "color")

  same(completes('(model: "cube", pos', "position", "on")[2], "material")
  completes("(light: ", "Sun", "Spot")
  completes("(repeat: Ring(count: 3, face: ", "In")
  completes("(repeat: Grid(", "step")
  completes('(model: "', "slab", "cube", "my kit/")
  completes('(model: "my kit/', "slab.obj")
  completes('(prefab: (pick: ["', "chair")
  completes('(scale: "max(1, g', "gap", "sin", "t")
  completes('(beside: (of: "', "table", "seat")
  completes('(with: {"', "gap")
  completes('(model: "slab", parts: {"', "top")
  completes('(model: "cube", (col', "color")
  completes('(model: "cube" col', "color")
  same(completes('(prefab: "chair", override: {"'), { "seat" })
  problems(0)

  hover("pos|ition", "metres")
  hover('model: "sl|ab"', "2 × 2 × 0 m")
  hover('"g|ap * 2"', "1.5")
  local target = ask("definition", at('prefab: "ch|air"'))[1]
  same({ vim.fn.fnamemodify(vim.uri_to_fname(target.uri), ":."), target.range.start.line }, { "my kit/kit.ron", 3 })
  same(ask("definition", at('on: "ta|ble"'))[1].range.start, at('name: "|table"').position)
  same(#ask("references", vim.tbl_extend("force", at('"g|ap * 2"'), { context = { includeDeclaration = true } })), 3)
  same(vim.tbl_map(function(symbol) return symbol.name end, ask("documentSymbol")[2].children), { "table", "chair", "🪑" })
  local swatch = ask("documentColor")[1]
  same({ swatch.color.red, swatch.range.start }, { 1, at('|"tomato"').position })
  same(ask("colorPresentation", swatch)[1].label, '"#ff6347"')

  fixes("position", "translation")
  fixes('"slab",', '"slab"')
  fixes('"slab"', '"slba"')
  fixes('"tomato"', '"tomatoe"')
  fixes('"gap * 2"', "gap * 2")
  fixes('"gap * 2"', '"gpa * 2"')
  fixes('on: "table"', 'on: "tabel"')
  fixes('prefab: "chair"', 'model: "chair"', 2)

  assert(rename('"g|ap * 2"', "2x") and rename('"g|ap * 2"', "y") and rename('model: "cu|be"', "box"))
  rename('on: "ta|ble"', "desk")
  rename('"g|ap * 2"', "space")
  rename('prefab: "ch|air"', "stool")
  has('name: "desk"')
  has('"space * 2"')
  has('look_at: "stool/seat"')
  open("my\\ kit/kit.ron")
  has('scale: "space"')
  -- The kit is not saved, and the scene is checked against it as it is in the editor.
  vim.cmd("hide buffer scene.ron")
  problems(0)

  type_over("position: (", "position :(")
  vim.lsp.util.apply_text_edits(ask("formatting", { options = { tabSize = 4, insertSpaces = true } }), vim.api.nvim_get_current_buf(), "utf-16")
  has("position: (")
end

local passed, cause = xpcall(run, debug.traceback)
io.stderr:write(passed and "all is so" or cause)
vim.cmd(passed and "qall!" or "cquit")
