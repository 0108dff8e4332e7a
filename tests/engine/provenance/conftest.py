from tests.engine.apply.conftest import stack

__all__ = ["stack"]
