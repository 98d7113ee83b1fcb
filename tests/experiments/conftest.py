from tests.evaluation.conftest import fold, task

__all__ = ["fold", "task"]
