"""The gold as labels on pieces. Most sets label only some things, so a label is a set of choices."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from tsheg.compiled import Array
from tsheg.gold.documents import GoldDocument, LabelledSpan
from tsheg.gold.sets import Gold
from tsheg.large.pieces import REACH, Pieces, pieces_in
from tsheg.layers.arguments import ROLES
from tsheg.layers.entities import ENTITIES
from tsheg.layers.pos.training import TagChoices, tags_of
from tsheg.layers.pos.upos import PROPER_NOUN, SANSKRIT
from tsheg.loaded import Models
from tsheg.segmenter.labels import MAY_CONTINUE
from tsheg.segmenter.training import with_plurals_open
from tsheg.text.atoms import SYLLABLE
from tsheg.text.codepoints import from_strings
from tsheg.text.lexicon import keys_of
from tsheg.text.reading import reading_of
from tsheg.text.sanskrit import in_mantras
from tsheg.training.gold_labels import labelled_gold
from tsheg.training.labelled import ANY_ENTITY_LABEL, ANY_PREDICATE_LABEL, Labelled, flat_spans, unlabelled
from tsheg.training.sentences import Sentences, in_sentences

UNLABELLED = -100  # what torch's losses ignore
# How many of the windows each set gives.
SHARES = {
    "modern": 2.0, "predicates": 2.0, "modern_names": 4.5, "modern_names_swapped": 2.5,
    "classical": 1.5, "classical_predicates": 1.0, "classical_names": 1.7, "classical_names_swapped": 0.8,
}  # fmt: skip
_SWAPPED_COPIES = 3
_ANY_CUT = 0b111
_OUTSIDE, _OPENS_NAME = 0b1, 0b0101010  # among the bits of entities' labels


class Examples(NamedTuple):
    """One set of gold. All but the last field have a row for each piece."""

    ids: Array
    opens_text: Array
    opens_sentence: Array
    cuts: Array  # a bit for each label that is allowed
    predicates: Array  # likewise
    entities: Array  # likewise
    tags: Array  # a row of `tag_choices`
    affix_tags: Array  # likewise
    links: Array  # one of the link head's choices, or UNLABELLED
    tag_choices: Array  # bool [row, tag]


def examples_of(gold: Gold, tokenizer: Tokenizer, models: Models) -> dict[str, Examples]:
    """By the names in SHARES. `models` cut the text whose words are not labelled."""
    choices = TagChoices(gold)
    swapped = [copy for seed in range(_SWAPPED_COPIES) for copy in with_names_swapped(gold.names, gold.persons, seed)]
    copies = labelled_gold(Gold(names=swapped), choices, taught=gold)
    sets = labelled_gold(gold, choices) | {f"{name}_swapped": each for name, each in copies.items()}
    examples = {}
    for name in filter(sets.__contains__, SHARES):
        labelled = with_plurals_open(sets[name]) if name == "predicates" else sets[name]
        profile = "classical" if name.startswith("classical") else "modern"
        sentences = in_sentences(labelled, models.segmenter(profile), models.arrays("verbs")["lexicon"], True)
        common = {
            word.word: tags for word in gold.common_words.get(profile, ()) if (tags := tags_of(word, choices.tags))
        }
        pieces = pieces_in(tokenizer, labelled.texts)
        links = _links(getattr(gold, name), labelled, pieces) if labelled.linked.any() else None
        examples[name] = _on_pieces(sentences, pieces, links, *_tags(sentences, choices, common))
    return examples


def with_names_swapped(documents: Sequence[GoldDocument], persons: Sequence[str], seed: int) -> list[GoldDocument]:
    """Copies with other names of the same type and profile, so that the network learns to read a name's context."""
    draw, names = random.Random(seed), defaultdict(set)
    for document in documents:
        for name in document.spans[ENTITIES.column]:
            names[document.profile, name.label].add(document.text[name.start : name.end])
    pools = {key: sorted(found) for key, found in names.items()}
    if persons and (modern := pools.get(("modern", "PERSON"))):
        modern += draw.choices(persons, k=len(modern) // 2)
    copies = []
    for document in (each for each in documents if each.spans[ENTITIES.column]):
        text, copy, spans, done = document.text, "", [], 0
        for start, end, label, _ in sorted(document.spans[ENTITIES.column]):
            has_affix = "ཀ" <= text[end : end + 1] <= "ཬ"  # which few other names could take
            other = text[start:end] if has_affix else draw.choice(pools[document.profile, label])
            copy += text[done:start] + other
            spans.append(LabelledSpan(len(copy) - len(other), len(copy), label))
            done = end
        copies.append(replace(document, text=copy + text[done:], spans={ENTITIES.column: spans}))
    return copies


def _links(documents: Sequence[GoldDocument], labelled: Labelled, pieces: Pieces) -> Array:
    """For each atom, the link that it makes as the first of an argument's head."""
    reading, atoms = reading_of(from_strings(each.text for each in documents)), labelled.atoms()

    def first_atoms(side: str) -> Array:
        spans = [[getattr(link, side) for link in each.arguments] for each in documents]
        return np.searchsorted(atoms.end, reading.as_read(flat_spans(reading.written, spans)[0]), "right")

    heads, verbs = first_atoms("target"), first_atoms("source")
    roles = np.array([ROLES.index(link.label) for each in documents for link in each.arguments], np.int64)
    gaps = pieces.anchors[verbs] - pieces.anchors[heads]
    links = np.zeros(len(labelled.cuts), np.int64)
    links[heads] = np.where((gaps > 0) & (gaps <= REACH), roles * REACH + gaps, UNLABELLED)
    return links


def _tags(sentences: Sentences, choices: TagChoices, common: dict[str, tuple[str, ...]]) -> tuple[Array, Array]:
    """The tags that both the gold and the list of common words allow: a row for each atom, and the table of rows.

    Where the two clash in most of a word's uses, the list mends a habit of the gold. Otherwise the gold holds.
    """
    labelled, atoms, tokens = sentences
    by_gold = np.vstack([choices.allowed, np.array(choices.tags) != PROPER_NOUN])
    gold_rows, is_mantra = labelled.tags[:, 0].astype(np.int64), np.zeros(len(atoms.key), bool)
    is_outside, has_names = labelled.entities == _OUTSIDE, labelled.entities != ANY_ENTITY_LABEL
    if has_names.any():
        is_mantra = is_outside & in_mantras(labelled.codes, labelled.atoms())
        gold_rows[is_outside] = len(by_gold) - 1
        gold_rows[has_names & (labelled.entities & _OPENS_NAME > 0)] = choices.row_of(PROPER_NOUN)
        gold_rows[is_mantra] = choices.row_of(SANSKRIT)
    gold_rows[np.append(False, labelled.cuts[:-1] == MAY_CONTINUE) | (atoms.kind != SYLLABLE)] = 0

    by_list = np.array([np.isin(choices.tags, tags) for tags in (choices.tags, *common.values())])
    numbers = {key: number for number, key in enumerate(keys_of(common).tolist(), 1)}
    firsts = sentences.atoms_at(tokens.start)
    is_word = tokens.start == atoms.start[firsts]
    keys, word = np.unique(tokens.keys()[is_word], return_inverse=True)
    listed_rows = np.zeros(len(gold_rows), np.int64)
    listed_rows[firsts[is_word]] = np.array([numbers.get(key, 0) for key in keys.tolist()], np.int64)[word]
    listed_rows[is_mantra | has_names & ~is_outside] = 0

    pairs, pair, counts = np.unique(listed_rows << 16 | gold_rows, return_inverse=True, return_counts=True)
    word, gold, listed = pairs >> 16, by_gold[pairs & 0xFFFF], by_list[pairs >> 16]
    clashes = ~(gold & listed).any(axis=1)
    is_habit = 2 * np.bincount(word, counts * clashes) > np.bincount(word, counts * ~gold.all(axis=1))
    allowed = np.where(clashes[:, None], np.where(is_habit[word, None], listed, gold), gold & listed)
    return pair + len(by_gold), np.vstack([by_gold, allowed])


def _on_pieces(sentences: Sentences, pieces: Pieces, links: Array | None, tags: Array, tag_choices: Array) -> Examples:
    labelled, places = sentences.text, np.arange(len(pieces.ids))
    anchors, owners = np.unique(pieces.anchors, return_index=True)

    def spread(values: Array | None, otherwise: int) -> Array:
        column = np.full(len(places), otherwise, np.int32)
        column[anchors] = otherwise if values is None else values[owners]
        return column

    return Examples(
        ids=pieces.ids.astype(np.int32),
        opens_text=np.isin(places, pieces.bounds),
        opens_sentence=np.isin(places, pieces.anchors[sentences.atoms.bounds[:-1]]),
        cuts=spread(np.where(labelled.cuts == unlabelled(labelled.texts).cuts, _ANY_CUT, labelled.cuts), _ANY_CUT),
        predicates=spread(labelled.predicates, ANY_PREDICATE_LABEL),
        entities=spread(labelled.entities, ANY_ENTITY_LABEL),
        tags=spread(tags, 0),
        affix_tags=spread(labelled.tags[:, 1], 0),
        links=spread(links, UNLABELLED),
        tag_choices=tag_choices,
    )
