resource_registry:
  resources:
    word: {hooks: [pre-update, pre-delete], restricted_actions: update}
