resource_registry:
  Shop::Node: parts/node.yaml
parameter_defaults:
  leader: north
parameters:
  size: 3
