"""Reading what a user types or writes, outside DATA."""

import argparse
from math import nan
from pathlib import Path

from gpboolean.utils.errors import InputError


def share(text: str) -> float:
    """The type of an option that takes a share, as a fraction or in percent."""
    try:
        value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        value = nan
    if not 0 <= value <= 1:
        raise argparse.ArgumentTypeError(f"write a share from 0 to 1, such as 0.95 or 95%, not {text!r}")
    return value


def read_text(path: str) -> str:
    """A small file that the user wrote."""
    return decoded(Path(path).read_bytes(), path)


def decoded(data: bytes, source: str) -> str:
    """UTF-8, or UTF-16 with a byte-order mark, as the editors and shells of Windows write it."""
    try:
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{source} is not UTF-8 text. Save it as UTF-8, or convert it with iconv.") from error
