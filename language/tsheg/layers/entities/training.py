"""Learn the entity CRF and its gazetteer from labelled names and from a teacher's, and correct them from a user's."""

from collections.abc import Mapping, Sequence

import numpy as np

from tsheg.compiled import Array, Arrays
from tsheg.corrections.sentences import Corrected, tokens_of
from tsheg.layers.entities import ENTITIES, TYPES
from tsheg.layers.entities.features import (
    ALLOWED,
    FOLLOWS,
    LABELS,
    NAME_COLUMNS,
    STEM,
    TEMPLATES,
    entity_items,
    labels_of,
    names_of,
    read_gazetteer,
)
from tsheg.layers.entities.gazetteer import Names, gazetteer_of
from tsheg.layers.pos.learning import TaggingText
from tsheg.layers.pos.tagger import pos_from
from tsheg.learners.chain import Answers, Items, chain_from, chosen, items_of, quantized, untrained
from tsheg.learners.chain_training import train_likelihood
from tsheg.learners.fine_tuning import Targets, fine_tuned_chain
from tsheg.profiles import NAMES, PROFILES
from tsheg.text.atoms import Atoms, atoms_of
from tsheg.text.codepoints import from_strings
from tsheg.training.gold_labels import BY_TEACHER
from tsheg.training.labelled import ANY_ENTITY_LABEL, flat_spans
from tsheg.training.train import Training

_BITS, _STEP, _FOLDS = 19, 1 / 128, 8
_EPOCHS, _RATE, _DROPOUT = 2, 0.1, 0.2
_TIMES = 5  # that a labelled passage counts, beside one of the teacher's
_UNAIDED = 0.35  # the share of the teacher's sentences whose names the gazetteer hides, as it would in new text
_STRETCH = 400  # sentences that stay in one fold, since a document repeats its names


def learn_entities(training: Training) -> None:
    """One model serves both profiles."""
    gold = training.gold
    documents = [*gold.names, *gold.by_teacher]
    if not documents:
        return
    training.begin("entities", sum(len(document.text) for document in documents))
    profiles = [name for name in NAMES if any(document.profile == name for document in documents)]
    items, labels, by_teacher = _examples([training.shared(TaggingText, profile) for profile in profiles])
    gazetteer = _read_out_of_fold(items, labels, atoms_of(from_strings(gold.persons)))
    unaided = np.random.default_rng(0).random(len(items.starts)) < _UNAIDED
    hidden = np.flatnonzero(by_teacher & np.repeat(unaided, items.ends - items.starts))
    items.columns[hidden[:, None], np.array(NAME_COLUMNS)] = 0
    sequences = np.repeat(np.arange(len(items.starts)), np.where(by_teacher[items.starts], 1, _TIMES))
    answers = Answers(labels.astype(np.uint16), np.eye(LABELS, dtype=bool))
    blank = untrained(TEMPLATES, _BITS, ALLOWED, FOLLOWS)
    chain = train_likelihood(blank, chosen(items, sequences), answers, _EPOCHS, _RATE, _DROPOUT)
    chain = train_likelihood(chain, chosen(items, ~by_teacher[items.starts]), answers, 1, _RATE / 2, _DROPOUT)
    training.models["entities"] = quantized(chain, _STEP)._asdict() | {"gazetteer": gazetteer}


def _examples(texts: Sequence[TaggingText]) -> tuple[Items, Array, Array]:
    """The sentences whose names are known, end to end; each atom's label; and whether a teacher gave it."""
    parts = []
    for text in texts:
        sentences, tagger, words, tags = text.predicted
        items = entity_items(sentences.tokens, sentences.atoms, words, tags, tagger.tags)
        opens = np.isin(np.arange(len(items.mask)), items.starts)
        bits = text.labelled.entities
        fields = items.columns, items.mask, opens, np.log2(bits).astype(np.uint8), text.origins == BY_TEACHER
        parts.append([field[bits != ANY_ENTITY_LABEL] for field in fields])
    columns, masks, opens, labels, by_teacher = map(np.concatenate, zip(*parts, strict=True))
    starts = np.flatnonzero(opens)
    return items_of(columns, masks, starts, np.append(starts[1:], len(masks))), labels, by_teacher


def _read_out_of_fold(items: Items, labels: Array, persons: Atoms) -> Array:
    """Describe each fold by the others' names, or the CRF would trust the gazetteer blindly. Return the whole one."""
    stems, names = items.columns[:, STEM].copy(), names_of(labels)
    folds = np.arange(len(items.starts)) // _STRETCH % _FOLDS
    for fold in range(_FOLDS):
        others = np.repeat(folds != fold, items.ends - items.starts)
        read_gazetteer(chosen(items, folds == fold), gazetteer_of(stems, names, others, persons))
    return gazetteer_of(stems, names, np.ones(len(stems), bool), persons)


def correct_entities(models: Mapping[str, Arrays], sentences: Sequence[Corrected]) -> dict[str, Arrays]:
    arrays, tokens = models["entities"], tokens_of(sentences)
    tagger, atoms = pos_from(models[PROFILES[sentences[0].profile].pos]), atoms_of(tokens.sentences)
    words = tagger.describe(tokens)
    items = entity_items(tokens, atoms, words, tagger.tag(words), tagger.tags)
    read_gazetteer(items, arrays["gazetteer"])
    spans = [each.right.spans[ENTITIES.column] for each in sentences]
    starts, ends = flat_spans(tokens.sentences, [[span[:2] for span in names] for names in spans])
    types = np.array([TYPES.index(span.label) for names in spans for span in names], np.int64)
    names = Names(np.searchsorted(atoms.end, starts, "right"), np.searchsorted(atoms.start, ends) - 1, types)
    targets = Targets(np.eye(LABELS, dtype=bool), labels_of(names, len(atoms.key)).astype(np.int64))
    return {"entities": arrays | {"weights": fine_tuned_chain(chain_from(arrays), items, targets)}}
