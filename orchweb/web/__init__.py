"""The dashboard.

`views` has a module for each page. They build on `stack_page`, which reads a stack, `editing`, which changes
one, and `forms`. `display` makes values, source, script output and diagnostics ready for any page.
"""
