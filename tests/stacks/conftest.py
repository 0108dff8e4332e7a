from tests.resources.conftest import cloud, writes

__all__ = ["cloud", "writes"]
