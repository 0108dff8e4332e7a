resource_registry:
  Shop::Database: ../parts/database.yaml
  Shop::Host: ../parts/host.yaml
  # Staging keeps no backups. Map this to ../parts/host.yaml to have them.
  Shop::Backups: OS::Heat::None

# Unlike `parameters`, these reach every nested template.
parameter_defaults:
  stage: staging
  flavor: m1.tiny
