"""Make a bundle from gold data. What the data cannot teach is carried over from another bundle."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from tsheg.bundle import REFINERS, Bundle, write_bundle
from tsheg.compiled import Array, Arrays
from tsheg.errors import InputError, SettingsError
from tsheg.fluency import train_fluency
from tsheg.folders import check_unused
from tsheg.gold.sets import Gold
from tsheg.gold.wordlists import TENSES, forms_by_tense
from tsheg.layers.arguments.features import words_of
from tsheg.layers.arguments.model import ArgumentModel
from tsheg.layers.arguments.training import Schedule, finished, right_links, train_arguments, untrained_arguments
from tsheg.layers.lemmas.training import train_verbs
from tsheg.layers.pos import tagger as pos
from tsheg.layers.pos.clusters import cluster_words
from tsheg.layers.pos.tagger import pos_arrays, pos_from
from tsheg.layers.pos.training import (
    MOST_TAGS,
    TagChoices,
    TaggedText,
    in_longer_words,
    listed_flags,
    tagged_text,
    train_tagger,
)
from tsheg.layers.predicates.model import predicate_items
from tsheg.layers.predicates.training import train_predicates
from tsheg.learners.chain import Chain, Items, chosen
from tsheg.loaded import Models
from tsheg.profiles import NAMES, PROFILES
from tsheg.profiles.chooser import train_profile_chooser
from tsheg.segmenter.features import MOST_LISTS
from tsheg.segmenter.segmenter import segmenter_arrays, segmenter_from
from tsheg.segmenter.training import train_segmenter
from tsheg.text.codepoints import Texts, to_arrow
from tsheg.text.lexicon import keys_of, keys_with
from tsheg.text.sentences import COMPOUND
from tsheg.training.gold_labels import gold_cuts, gold_tags, labelled_gold, tagged_words
from tsheg.training.labelled import Labelled, unlabelled
from tsheg.training.sentences import Sentences, in_sentences

_FOLDS = 3


def lexicon_flags(gold: Gold, arrays: Callable[[str], Arrays]) -> dict[int, Array]:
    """Without a verb table or word lists, the old tagger's are kept."""
    old = arrays("pos-classical")["lexicon"]
    flags = {1 << bit: keys_with(old, 1 << bit) for bit in (*range(TENSES), *range(pos.LISTED_SHIFT, 16))}
    flags[pos.NOUN_ENDING] = keys_with(arrays("verbs")["lexicon"], COMPOUND)
    if gold.verbs:
        flags |= {1 << tense: keys_of(forms) for tense, forms in enumerate(forms_by_tense(gold.verbs))}
    return flags | listed_flags(gold.word_lists) if gold.word_lists else flags


class TaggerTraining:
    def __init__(self, text: Labelled, own: Array, profile: str, arrays: Callable[[str], Arrays]) -> None:
        """Links that are not the profile's `own` give only starting weights. `arrays` gives the other models."""
        self._text, self._own, self._profile, self._arrays = text, own, profile, arrays
        self._tagged_text: TaggedText | None = None

    def _sentences(self, right_words: bool) -> Sentences:
        segmenter = segmenter_from(self._arrays(self._profile))
        return in_sentences(self._text, segmenter, self._arrays("verbs")["lexicon"], right_words)

    def tagger(self, choices: TagChoices, flags: Mapping[int, Array], clusters: Array) -> pos.PosTagger:
        self._tagged_text = tagged_text(self._sentences(right_words=True), choices, flags, clusters)
        return train_tagger(self._tagged_text)

    @cached_property
    def _predicted(self) -> tuple[Sentences, pos.PosTagger, Items, Array]:
        """Words, and their tags. The later models must learn from tags no better than those they will be given."""
        sentences = self._sentences(right_words=False)
        tagger = pos.pos_from(self._arrays(PROFILES[self._profile].pos))
        words = tagger.describe(sentences.tokens)
        tags = tagger.tag(words)
        if self._tagged_text:
            # By content, since two sets may hold the same sentence.
            folds = np.add.reduceat(sentences.atoms.key, sentences.atoms.bounds[:-1]) % _FOLDS
            for fold in range(_FOLDS):
                theirs = np.repeat(folds == fold, words.ends - words.starts)
                tags[theirs] = train_tagger(self._tagged_text, np.flatnonzero(folds == fold)).tag(words)[theirs]
        return sentences, tagger, words, tags

    def _linked(self, items: Items, own: bool) -> Items:
        among = self._text.linked & (self._own == own)
        return chosen(items, np.unique(self._text.sequences(self._predicted[0].atoms.bounds, among)))

    def predicates(self) -> Chain:
        sentences, tagger, words, tags = self._predicted
        syllables = predicate_items(tagger, sentences.tokens, sentences.atoms, words, tags)
        return train_predicates(self._linked(syllables, True), self._linked(syllables, False), self._text.predicates)

    def arguments(self) -> ArgumentModel:
        sentences, tagger, words, tags = self._predicted
        own, related = (words_of(self._linked(words, own), tags, tagger.tags) for own in (True, False))
        verbs, heads, roles = self._text.links.T
        right = right_links(own, sentences.tokens_at(verbs), sentences.tokens_at(heads), roles)
        start = train_arguments(untrained_arguments(), related, right, Schedule(epochs=3))
        return finished(train_arguments(start, own, right, Schedule(epochs=10)))


def train_bundle(
    gold: Gold, base: Bundle, out: Path, progress: Callable[[str], None], raw: Sequence[Texts] = ()
) -> None:
    """With `raw` text, in the usual spelling, the word clusters and the fluency model are learned anew."""
    check_unused(out)
    _check(gold)
    training = _Training(gold, base, progress)
    training.learn_words()
    training.learn_tags(raw)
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


class _Training:
    """The models that `gold` can teach, and a note on each."""

    def __init__(self, gold: Gold, base: Bundle, progress: Callable[[str], None]) -> None:
        self._gold, self._base, self._progress, self._choices = gold, base, progress, TagChoices(gold)
        self._sets = labelled_gold(gold, self._choices)
        self.models: dict[str, Arrays] = {}
        self.notes: dict[str, dict[str, Any]] = {}

    def _arrays(self, name: str) -> Arrays:
        return self.models[name] if name in self.models else self._base.arrays(name)

    def _begin(self, name: str, characters: int) -> None:
        self.notes[name] = {"characters": int(characters)}
        self._progress(f"{name}: learning from {characters:,} characters")

    def learn_words(self) -> None:
        gold = self._gold
        for name in filter(gold.words, NAMES):
            text, related = gold_cuts(gold, self._sets, name)
            self._begin(name, len(text.codes))
            self.models[name] = segmenter_arrays(train_segmenter(text, gold.word_lists, related))
        if gold.modern and gold.classical:
            modern = [*gold.modern, *gold.predicates, *gold.silver]
            self._begin("profiles", sum(len(each.text) for each in (*modern, *gold.classical)))
            self.models["profiles"] = train_profile_chooser(modern, gold.classical)._asdict()
        if gold.verbs:
            self._begin("verbs", sum(len(text.codes) for text in self._sets.values()))
            self.models["verbs"] = train_verbs(gold)

    def _learn_raw(self, raw: Sequence[Texts]) -> Array:
        """Return the clusters."""
        self._begin("fluency", sum(len(texts.codes) for texts in raw))
        self.models["fluency"] = train_fluency(to_arrow(texts).to_pylist() for texts in raw)
        segmenter, verbs = segmenter_from(self._arrays("modern")), self._arrays("verbs")["lexicon"]
        tokens = (in_sentences(unlabelled(texts), segmenter, verbs, right_words=False).tokens for texts in raw)
        return cluster_words(np.concatenate([each.keys() for each in tokens]))

    def _with_longer_words(self) -> dict[str, Labelled]:
        documents, nouns = self._gold.classical, keys_with(self._arrays("verbs")["lexicon"], COMPOUND)
        sentences = Models(self._arrays).segment(pa.array([each.text for each in documents]), "modern")
        return self._sets | {
            "classical": tagged_words(in_longer_words(documents, sentences, nouns), self._choices).labelled
        }

    def learn_tags(self, raw: Sequence[Texts]) -> None:
        gold, clusters = self._gold, self._learn_raw(raw) if raw else None
        for name, links in {"modern": gold.predicates, "classical": gold.classical_predicates}.items():
            profile, tags = PROFILES[name], gold.classical and (links or name == "classical")
            if not (tags or links):
                continue
            text, own_atoms = gold_tags(self._with_longer_words() if tags and name == "modern" else self._sets, name)
            taggers = TaggerTraining(text, own_atoms, name, self._arrays)
            if tags:
                self._begin(profile.pos, len(text.codes))
                # The later models read the clusters too, so they change only together.
                own = clusters if clusters is not None and links else pos_from(self._arrays(profile.pos)).clusters
                self.models[profile.pos] = pos_arrays(
                    taggers.tagger(self._choices, lexicon_flags(gold, self._arrays), own)
                )
            if links and profile.predicates:
                self._begin(profile.predicates, sum(len(each.text) for each in links))
                self.models[profile.predicates] = taggers.predicates()._asdict()
            if any(each.arguments for each in links):
                self._begin(profile.arguments, sum(len(each.text) for each in links))
                self.models[profile.arguments] = taggers.arguments()._asdict()


def _check(gold: Gold) -> None:
    if not (any(map(gold.words, NAMES)) or gold.predicates or gold.classical_predicates):
        raise SettingsError("nothing to learn from. Pass --nanhai, --soas, --lim or --soas-links.")
    if gold.modern_extra and not gold.words("modern"):
        raise SettingsError("--nanhai-extra only prepares for --nanhai. Pass both.")
    if len(gold.word_lists) > MOST_LISTS:
        raise SettingsError(f"at most {MOST_LISTS} word lists are told apart. Put the others in one folder.")
    if (tags := len({tag for document in gold.classical for tag in document.xpos})) > MOST_TAGS:
        raise InputError(f"the SOAS files hold {tags} different tags, and {MOST_TAGS} is the limit.")
