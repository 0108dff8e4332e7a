"""The `OS::Nova::` types."""
