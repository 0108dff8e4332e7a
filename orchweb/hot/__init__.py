"""The HOT language: located YAML, values, functions, schemas, environments and diagnostics."""
