"""Do exported queries and SQL statements give the model's answers on real engines, and what does SQL cost?

Run ``.ci/engines`` first.
"""

import sys
import warnings
from pathlib import Path

from common.classifiers import CommandsParser
from common.datasets import REVIEWS
from common.script import run_script
from gpboolean import InputError, Notice

SETS = (REVIEWS, "subjectivity", "trec", "waimai", "screening")
PARTS = ("search", "sql")


def main() -> None:
    """Run the experiment."""
    parser = CommandsParser(__doc__, SETS, needs=["duckdb", "pandas"])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="default: both")
    options = parser.parse_options()
    warnings.simplefilter("ignore", Notice)

    # The tests hold the code that starts the engines.
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    from common.search_engines import measure_search_engines
    from common.warehouses import measure_warehouses
    from tests.export.real.base import Missing

    try:
        if "search" in options.parts:
            measure_search_engines(options, options.sets)
        if "sql" in options.parts:
            measure_warehouses(options, options.sets)
    except Missing as missing:
        raise InputError(f"{missing}; .ci/engines installs the engines.") from missing


if __name__ == "__main__":
    run_script(main)
