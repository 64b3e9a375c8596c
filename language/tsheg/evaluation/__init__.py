"""Scores against gold data, from raw text."""

from pkgutil import resolve_name
from typing import Any

from tsheg.annotator import Annotator
from tsheg.evaluation.measures import headline
from tsheg.evaluation.scores import evaluate_words
from tsheg.gold.sets import Gold
from tsheg.layers import LAYERS
from tsheg.layers.predicates.scoring import judged_predicates, score_predicates
from tsheg.profiles import AUTO, NAMES

__all__ = ["evaluate", "headline", "judged_predicates", "score_predicates"]


def evaluate(annotator: Annotator, gold: Gold, refine: bool = True) -> dict[str, dict[str, Any]]:
    """The headline measures of each set, and then each profile's and each layer's own."""
    sets = {name: gold.words(name) for name in NAMES}
    sets |= {"predicates": gold.predicates, "classical-links": gold.classical_predicates, "conllu": gold.conllu}
    scores: dict[str, dict[str, Any]] = {
        "headline": {
            name: headline(annotator, documents, refine, name if name in gold.by_profile else AUTO)
            for name, documents in sets.items()
            if documents
        }
    }
    scores |= {name: evaluate_words(annotator, gold.words(name), name, refine) for name in filter(gold.words, NAMES)}
    for layer in LAYERS:
        scores |= resolve_name(layer.score)(annotator, gold, refine) if layer.score else {}
    return scores
