from tests.heat.conftest import heat

__all__ = ["heat"]
