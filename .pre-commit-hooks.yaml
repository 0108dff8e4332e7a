- id: orchweb-validate
  name: orchweb validate
  description: Check Heat templates, and everything that they include.
  entry: orchweb validate --only-templates
  language: python
  files: \.(ya?ml|template|json|hot)$
  require_serial: true  # One call reports a mistake in a shared file once.
