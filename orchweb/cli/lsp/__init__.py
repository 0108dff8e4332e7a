"""`orchweb lsp`. Only this package imports pygls, and all that it says comes from `orchweb.authoring`."""
