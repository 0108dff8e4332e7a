- id: orchweb-validate
  name: orchweb validate
  description: Check each Heat template that uses a changed file, through its root.
  entry: orchweb validate --changed
  language: python
  always_run: true  # A commit that only deletes files names none.
  require_serial: true  # One call reports a mistake in a shared file once.
