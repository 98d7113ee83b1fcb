from tests.evaluation.conftest import task

__all__ = ["task"]
