"""A bundle that goes on from another with a user's corrections, and the figures that say how well."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from tsheg.bundle import Bundle, MissingModelError, write_bundle
from tsheg.compiled import Arrays
from tsheg.corrections.figures import Figures, Verdict, figures_of, verdicts_on
from tsheg.corrections.sentences import Corrected, annotated, corrected_sentences
from tsheg.folders import check_unused
from tsheg.gold.documents import GoldDocument
from tsheg.layers import LABELLED, LAYERS, Layer
from tsheg.layers.refiner.presets import COMPACT
from tsheg.loaded import Models
from tsheg.profiles import AUTO
from tsheg.segmenter.corrections import corrected_segmenter

_FOLDS = 5
_ENOUGH = 2000  # held-out sentences, after which no more folds are run


class Outcome(NamedTuple):
    """By layer."""

    in_file: dict[str, Figures]  # on the sentences that the bundle learned from
    held_out: dict[str, Figures]  # each sentence judged by models that learned from the other folds


def train_on_corrections(
    gold: Sequence[GoldDocument], base: Bundle, out: Path, progress: Callable[[str], None], profile: str = AUTO
) -> Outcome:
    check_unused(out)
    base.check_trainable()
    sentences = corrected_sentences(gold, Models.of(base), profile)
    models = {name: base.arrays(name) for name in base.checksums}
    for name, group in _by_profile(sentences).items():
        progress(f"{name}: learning from {len(group):,} sentence{'s' * (len(group) > 1)}")
        if base.presets.get(name, COMPACT) != COMPACT and any(each.right.words != each.earlier.words for each in group):
            progress(f"refiner-{name}: left out, because the paper's refiner would undo corrected cuts")
            del models[f"refiner-{name}"]
    corrector = Corrector(models, base.presets, marked_in(sentences))
    verdicts: list[Verdict] = []
    for fold in range(min(_FOLDS, len(sentences), -(-_ENOUGH * _FOLDS // len(sentences)))):
        others = [each for number, each in enumerate(sentences) if number % _FOLDS != fold]
        verdicts += corrector.verdicts(corrector.learn(others), sentences[fold::_FOLDS])
    learned = corrector.learn(sentences)
    write_bundle(out, learned, base.notes, base)
    return Outcome(figures_of(corrector.verdicts(learned, sentences)), figures_of(verdicts))


def marked_in(sentences: Sequence[Corrected]) -> set[str]:
    """A file with none at all of a layer's spans or links says nothing of them."""
    return {
        shape.column
        for shape in LABELLED
        if any(each.right.sure_spans(shape.column) or each.right.links[shape.column] for each in sentences)
    }


@dataclass
class Corrector:
    models: dict[str, Arrays]
    presets: dict[str, str]
    marked: set[str]  # the columns of spans and links that the file has

    def learn(self, sentences: Sequence[Corrected]) -> dict[str, Arrays]:
        """In the layers' order, as each reads what the corrected ones before it give."""
        models = dict(self.models)
        for name, group in _by_profile(sentences).items():
            refiner = models.get(f"refiner-{name}") if self.presets.get(name) == COMPACT else None
            models[name] = corrected_segmenter(models[name], refiner, group)
            for layer in LAYERS:
                if layer.correct and self._is_taught(layer, name):
                    models |= resolve_name(layer.correct)(models, group)
        return models

    def _is_taught(self, layer: Layer, profile: str) -> bool:
        has_models = self.models.keys() >= set(layer.models_for(profile, optional=False))
        return has_models and any(shape not in LABELLED or shape.column in self.marked for shape in layer.writes)

    def running(self, models: dict[str, Arrays]) -> Models:
        def arrays(name: str) -> Arrays:
            if name not in models:
                raise MissingModelError(name)
            return models[name]

        return Models(arrays, self.presets)

    def verdicts(self, models: dict[str, Arrays], sentences: Sequence[Corrected]) -> Iterator[Verdict]:
        running = self.running(models)
        for name, group in _by_profile(sentences).items():
            for sentence, new in zip(group, annotated(running, [each.text for each in group], name), strict=True):
                yield from verdicts_on(sentence, new, self.marked)


def _by_profile(sentences: Sequence[Corrected]) -> dict[str, list[Corrected]]:
    grouped: dict[str, list[Corrected]] = {}
    for sentence in sentences:
        grouped.setdefault(sentence.profile, []).append(sentence)
    return grouped
