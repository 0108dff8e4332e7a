heat_template_version: wallaby
description: A nested stack fails, though none of its resources does.
resources:
  site: {type: site.yaml}
