"""Make a bundle from gold data. What the data cannot teach is carried over from another bundle."""

from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar, cast

import numpy as np

from tsheg.bundle import REFINERS, Bundle, write_bundle
from tsheg.compiled import Arrays
from tsheg.errors import InputError, SettingsError
from tsheg.fluency import train_fluency
from tsheg.folders import check_unused
from tsheg.gold.sets import Gold
from tsheg.layers import LAYERS
from tsheg.layers.lemmas.training import train_verbs
from tsheg.layers.pos.training import MOST_TAGS, TagChoices
from tsheg.profiles import NAMES
from tsheg.profiles.chooser import train_profile_chooser
from tsheg.segmenter.features import MOST_LISTS
from tsheg.segmenter.segmenter import segmenter_arrays
from tsheg.segmenter.training import train_segmenter
from tsheg.text.codepoints import Texts, to_arrow
from tsheg.training.gold_labels import gold_cuts, labelled_gold

Result = TypeVar("Result")


class Training:
    """What each layer's `train` is handed: the data, and the models so far."""

    def __init__(self, gold: Gold, raw: Sequence[Texts], base: Bundle, progress: Callable[[str], None]) -> None:
        self.gold, self.raw, self.choices = gold, raw, TagChoices(gold)
        self.sets = labelled_gold(gold, self.choices)
        self.models: dict[str, Arrays] = {}
        self.notes: dict[str, dict[str, Any]] = {}
        self._base, self._progress, self._worked_out = base, progress, dict[Hashable, Any]()

    def arrays(self, name: str) -> Arrays:
        """The new model if there is one, and otherwise the old."""
        return self.models[name] if name in self.models else self._base.arrays(name)

    def has_teacher(self, profile: str) -> bool:
        return f"{profile}_by_teacher" in self.sets

    def begin(self, name: str, characters: int) -> None:
        """Say what a model learns from. Its arrays then go in `models`."""
        self.notes[name] = {"characters": int(characters)}
        self._progress(f"{name}: learning from {characters:,} characters")

    def shared(self, work_out: Callable[..., Result], *arguments: Hashable) -> Result:
        """`work_out(self, *arguments)`, once for all the layers that ask."""
        if (key := (work_out, arguments)) not in self._worked_out:
            self._worked_out[key] = work_out(self, *arguments)
        return cast(Result, self._worked_out[key])


def train_bundle(
    gold: Gold, base: Bundle, out: Path, progress: Callable[[str], None], raw: Sequence[Texts] = ()
) -> None:
    """With `raw` text, in the usual spelling, the word clusters and the fluency model are learned anew."""
    check_unused(out)
    base.check_trainable()
    _check(gold)
    training = Training(gold, raw, base, progress)
    _learn_words(training)
    for layer in LAYERS:
        if layer.train:
            resolve_name(layer.train)(training)
    models, notes = training.models, training.notes
    changed = {name for name in base.presets if name in models and not _same(models[name], base.arrays(name))}
    for name in base.checksums:
        if REFINERS.get(name) in changed:
            progress(f"{name}: left out, because it was trained for the old baseline; see --refiner")
        elif name not in models:
            progress(f"{name}: kept from {base.folder}")
            models[name], notes[name] = base.arrays(name), base.notes[name]
    write_bundle(out, models, notes, base)


def _same(one: Arrays, other: Arrays) -> bool:
    return one.keys() == other.keys() and all(np.array_equal(one[name], other[name]) for name in one)


def _learn_words(training: Training) -> None:
    """The models that come before every layer."""
    gold, models = training.gold, training.models
    for name in filter(gold.words, NAMES):
        text, related = gold_cuts(gold, training.sets, name)
        training.begin(name, len(text.codes))
        models[name] = segmenter_arrays(train_segmenter(text, gold.word_lists, related))
    if gold.modern and gold.classical:
        modern, classical = [*gold.modern, *gold.predicates, *gold.silver], list(gold.classical)
        for document in gold.by_teacher:
            (modern if document.profile == "modern" else classical).append(document)
        training.begin("profiles", sum(len(each.text) for each in (*modern, *classical)))
        models["profiles"] = train_profile_chooser(modern, classical)._asdict()
    if gold.verbs:
        training.begin("verbs", sum(len(text.codes) for text in training.sets.values()))
        models["verbs"] = train_verbs(gold)
    if training.raw:
        training.begin("fluency", sum(len(texts.codes) for texts in training.raw))
        models["fluency"] = train_fluency(to_arrow(texts).to_pylist() for texts in training.raw)


def _check(gold: Gold) -> None:
    if not (any(map(gold.words, NAMES)) or gold.predicates or gold.classical_predicates):
        raise SettingsError("nothing to learn from. Pass --nanhai, --soas, --lim or --soas-links.")
    if gold.modern_extra and not gold.words("modern"):
        raise SettingsError("--nanhai-extra only prepares for --nanhai. Pass both.")
    if len(gold.word_lists) > MOST_LISTS:
        raise SettingsError(f"at most {MOST_LISTS} word lists are told apart. Put the others in one folder.")
    if (tags := len({tag for document in gold.classical for tag in document.xpos})) > MOST_TAGS:
        raise InputError(f"the SOAS files hold {tags} different tags, and {MOST_TAGS} is the limit.")
