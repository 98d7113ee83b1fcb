"""The types of options that argparse lacks."""

import argparse
from math import nan


def share(text: str) -> float:
    """Parse an option that takes a share, as a fraction or in percent."""
    try:
        value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        value = nan
    if not 0 <= value <= 1:
        raise argparse.ArgumentTypeError(f"write a share from 0 to 1, such as 0.95 or 95%, not {text!r}")
    return value
