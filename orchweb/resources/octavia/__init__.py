"""The `OS::Octavia::` types."""
