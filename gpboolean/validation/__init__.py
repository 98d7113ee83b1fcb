"""Splits, metrics, calibration and operating points."""
