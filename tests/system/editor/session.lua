-- Works on the project in the current folder as a person would, and writes what Neovim showed to seen.json.
local patience, seen = 60000, {}

local function clients()
  return vim.tbl_values((vim.lsp.get_clients or vim.lsp.get_active_clients)())
end

vim.ui.select = function(choices, _, choose) choose(choices[1], 1) end

local function await(what, condition)
  assert(vim.wait(patience, condition, 20), "timed out on " .. what)
end

local function go_to(pattern)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search(pattern, "c") > 0, "no " .. pattern)
end

local function open(file)
  vim.cmd("edit " .. file)
  await("the server", function()
    local client = clients()[1]
    return client and client.initialized and vim.lsp.buf_is_attached(0, client.id)
  end)
end

local function file_name()
  return vim.fn.expand("%:.")
end

local function listed(request)
  local window, items = vim.api.nvim_get_current_win(), {}
  vim.fn.setqflist({})
  vim.fn.setloclist(window, {})
  request()
  await("a list", function()
    items = vim.list_extend(vim.fn.getqflist(), vim.fn.getloclist(window))
    return #items > 0
  end)
  vim.api.nvim_set_current_win(window)
  vim.cmd("only")
  return vim.tbl_map(function(item) return item.text end, items)
end

local function session()
  open("main.yaml")
  seen.outline = listed(vim.lsp.buf.document_symbol)

  go_to([[get_attr: \[disks, \zssize]])
  vim.lsp.buf.hover()
  await("a hover", function() return vim.b.lsp_floating_preview end)
  local popup = vim.b.lsp_floating_preview
  seen.hover = table.concat(vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(popup), 0, -1, false), "\n")
  vim.api.nvim_win_close(popup, true)

  vim.lsp.buf.definition()
  await("the definition", function() return file_name() ~= "main.yaml" end)
  seen.definition = { file_name(), vim.trim(vim.api.nvim_get_current_line()) }
  open(file_name())
  seen.references = #listed(vim.lsp.buf.references)

  go_to([[^    properties]])
  vim.fn.append(".", "      description: {list_join: [🙂, [{get_param: teir}]]}")
  go_to("teir")
  await("a diagnostic", function() return #vim.diagnostic.get(0) > 0 end)
  local found = vim.diagnostic.get(0)[1]
  seen.diagnostic = { found.code, vim.api.nvim_get_current_line():sub(found.col + 1, found.end_col) }
  vim.lsp.buf.code_action()
  await("the fix", function() return #vim.diagnostic.get(0) == 0 end)

  vim.fn.append(".", "      volume_t")
  go_to([[volume_t$]])
  local position = vim.lsp.util.make_position_params(0, clients()[1].offset_encoding)
  position.position.character = #vim.api.nvim_get_current_line()
  local _, answer = next(vim.lsp.buf_request_sync(0, "textDocument/completion", position, patience))
  local item = vim.tbl_filter(function(item) return item.label == "volume_type" end, answer.result.items)[1]
  vim.lsp.util.apply_text_edits({ item.textEdit }, vim.api.nvim_get_current_buf(), "utf-8")
  vim.cmd([[normal! Afast]])

  go_to([[^  \zstier]])
  vim.lsp.buf.rename("speed")
  await("the rename", function() return vim.api.nvim_get_current_line():find("speed") end)
  vim.cmd("silent wall")
end

local ok, failure = xpcall(session, debug.traceback)
seen.failure = not ok and failure or nil
vim.fn.writefile({ vim.json.encode(seen) }, "seen.json")
vim.cmd("qall!")
