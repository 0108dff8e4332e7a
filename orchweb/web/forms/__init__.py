"""The forms, and the files that are uploaded with them."""
