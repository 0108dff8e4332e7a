# Any update in Heat shrinks the pool and runs the script again, and a delete of a member never ends.
heat_template_version: 2021-04-16
resources:
  site: {type: site.yaml}
  word: {type: OS::Heat::RandomString}
outputs:
  site: {value: {get_attr: [site, facts]}}
