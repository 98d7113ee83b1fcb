"""The short report that a notebook shows of a model."""

from gpboolean.analysis.summary import out_of_fold, summarise
from gpboolean.model.base import Model
from gpboolean.utils.templates import render

_MAX_RULES = 30


def render_notebook(model: Model) -> str:
    """Return the report as HTML, with the rules that are right most often."""
    hits = [entry.figures.hits if entry.figures else 0 for entry in model.rules]
    ranked = sorted(range(len(hits)), key=lambda index: -hits[index])
    return render(
        "report/notebook.html",
        model=model,
        summary=summarise(model),
        out_of_fold=out_of_fold,
        shown=sorted(ranked[:_MAX_RULES]),
    )
