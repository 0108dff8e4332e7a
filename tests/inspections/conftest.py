from tests.heat.conftest import heat, heat_project

__all__ = ["heat", "heat_project"]
