resource_registry:
  Ledger::Office: parts/office.yaml
parameter_defaults:
  safe_code: made-up-walnut-ferry
