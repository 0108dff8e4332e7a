"""The rules of Neutron's extensions."""
