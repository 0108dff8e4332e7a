-- Gives Debian's Neovim, which is older than 0.11, the two functions that the documented set-up calls.
if vim.lsp.enable then return end
local settings = {}

function vim.lsp.config(name, given) settings[name] = given end

function vim.lsp.enable(name)
  local client = vim.lsp.start_client({ cmd = settings[name].cmd, root_dir = vim.fn.getcwd() })
  vim.api.nvim_create_autocmd("FileType", {
    pattern = settings[name].filetypes,
    callback = function(event) vim.lsp.buf_attach_client(event.buf, client) end,
  })
end
