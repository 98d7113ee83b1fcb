"""How does accuracy on real documents grow with their number, beside a bigram SVM?

No set here is large enough for a search to take a sample of it. So the last column lowers that limit to a quarter of
the set. It shows how much of the way from the quarter's accuracy to the whole's comes of learning from all the rest.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from common.baselines import bigram_svm
from common.classifiers import make_classifier
from common.datasets import REVIEWS, Dataset, TrainTest, check_folder, read_splits
from common.means import Metrics, mean_of, show_means
from common.script import Options, ScriptParser, run_script, save_json
from gpboolean import TermVectorizer
from gpboolean.search import sampling

SETS = ("banking77", "waimai")
SHARES = (1 / 8, 1 / 4, 1 / 2, 1)
SAMPLE_SHARE = 1 / 4


def make_models(seed: int, options: Options) -> dict[str, Any]:
    """Return our models, and the peer with our tokeniser, since scikit-learn's cannot split Chinese."""
    peer = bigram_svm().set_params(countvectorizer=TermVectorizer(max_phrase=2, min_df=2))
    return {
        "fit": make_classifier("fit", seed, options),
        "concepts": make_classifier("concepts", seed, options),
        "fit --with-words": make_classifier("fit", seed, options, with_words=True),
        "bigram SVM": peer,
    }


def learning_curve(model: Any, split: TrainTest, seed: int, shares: tuple[float, ...]) -> Metrics:
    """Return the model's accuracy after each share of the training documents, and after all with a small sample."""
    order = np.random.default_rng(seed).permutation(len(split.train.texts))

    def accuracy(train: Dataset) -> float:
        return 100 * model.fit(*train).score(*split.test)

    sizes = [round(share * len(order)) for share in shares]
    curve = {f"{size:,}": accuracy(split.train.take(order[:size])) for size in sizes}
    sample_size = round(SAMPLE_SHARE * len(order))
    small_sample = replace(sampling.SETTINGS, max_documents=sample_size, min_documents_per_class=1)
    with patch.object(sampling, "SETTINGS", small_sample):
        return curve | {f"all, with a sample of {sample_size:,}": accuracy(split.train)}


def main() -> None:
    """Run the experiment."""
    parser = ScriptParser(__doc__, repeats=1)
    parser.add_argument("corpora", type=Path, nargs="?", help="the folder of sets; not needed with --quick")
    parser.add_argument("--sets", nargs="+", default=SETS, metavar="NAME", help=f"default: {' '.join(SETS)}")
    parser.set_defaults(develop=False)
    options = parser.parse_options()
    names = [REVIEWS] if options.quick else options.sets
    check_folder(parser, options.corpora, set(names) - {REVIEWS})
    shares = SHARES[:1] if options.quick else SHARES

    results = {}
    for name in names:
        results[name] = mean_of(
            {method: learning_curve(model, split, seed, shares) for method, model in make_models(seed, options).items()}
            for seed in options.seeds
            for split in read_splits(options, name)
        )
        show_means(name, results[name])
    save_json(options, "learning-curve", results)


if __name__ == "__main__":
    run_script(main)
