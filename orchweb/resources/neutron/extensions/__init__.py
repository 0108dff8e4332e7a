"""The types that need one of Neutron's extensions, which a cloud may lack."""
