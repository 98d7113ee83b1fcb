"""Lines for the user that are not results."""

import shutil
import sys
import textwrap

from gpboolean.utils.printable import printable


def tell(message: str) -> None:
    """Print one line on standard error. On a terminal it wraps between words."""
    line = printable(message)
    if sys.stderr.isatty():
        width = shutil.get_terminal_size().columns
        line = textwrap.fill(line, width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
    print(line, file=sys.stderr)
