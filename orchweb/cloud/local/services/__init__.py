"""The local cloud's imitations of Nova, Neutron, Cinder and Octavia."""
