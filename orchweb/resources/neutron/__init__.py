"""The `OS::Neutron::` types."""
