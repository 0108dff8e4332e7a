"""What is reported to people: the report, positions in source, and suggestions for misspelt names."""
