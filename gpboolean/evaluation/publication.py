"""The path by which tests/evaluation/test_harness.py imports these. Delete it when that uses `common.publication`."""

from common.publication import evolved_models, table_models

__all__ = ["evolved_models", "table_models"]
