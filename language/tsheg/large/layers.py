"""The layers' decisions, as a bundle with a network makes them. Each starts from what the small models say."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.batch import Batch, Columns
from tsheg.columns import links_in
from tsheg.compiled import Array
from tsheg.large.scores import NAME_VOTE, SCORES, best_links, best_spans, best_tags, word_labels
from tsheg.layers import NETWORK, TOKEN_EDGES
from tsheg.layers.arguments import ARGUMENTS, ROLES
from tsheg.layers.arguments import model as arguments
from tsheg.layers.entities import model as entities
from tsheg.layers.entities.features import labels_of
from tsheg.layers.entities.gazetteer import Names
from tsheg.layers.pos import model as pos
from tsheg.layers.pos.tagger import with_listed_classes
from tsheg.layers.pos.upos import ASPECT, SANSKRIT, upos_of
from tsheg.layers.predicates import model as predicates
from tsheg.layers.predicates.features import classes_of
from tsheg.layers.refiner import model as refiner
from tsheg.segmenter.features import syllable_items
from tsheg.segmenter.labels import MAY_CONTINUE, MAY_CUT, MAY_END_WHOLE, tokens_of
from tsheg.segmenter.tokens import tokens_in, with_columns, with_edges
from tsheg.text.atoms import BLANK, PARAGRAPH, SYLLABLE, Atoms, atoms_of
from tsheg.text.lexicon import lexicon_of


def _network_tags(batch: Batch) -> list[str]:
    return list(json.loads(batch.models[NETWORK]["description"].tobytes())["tags"])


def _atoms(batch: Batch) -> Atoms:
    # A break that ended a paragraph also ended its sentence, so any that is left is a wrap.
    return atoms_of(batch.tokens.sentences, wrapped=True)


def _scores(batch: Batch) -> Array:
    """Those that came with the words, or else the network's, over each document's sentences in a row."""
    if NETWORK in batch.sentences.column_names and not batch.sentences[NETWORK].null_count:
        return np.frombuffer(b"".join(batch.sentences[NETWORK].to_pylist()), SCORES)
    atoms, opens_document = batch.shared(_atoms), batch.sentences["index"].to_numpy() == 0
    opens_document[:1] = True
    # The space between sentences is not kept. One that ends in a tsheg must have ended its paragraph.
    gaps, firsts = atoms.gap.copy(), atoms.bounds[:-1][np.diff(atoms.bounds) > 0]
    gaps[firsts] = np.where(atoms.end[firsts - 1] > atoms.body_end[firsts - 1], PARAGRAPH, BLANK)
    documents = atoms._replace(bounds=atoms.bounds[np.append(opens_document, True)], gap=gaps)
    if NETWORK not in batch.loaded:  # one copy serves every profile
        from tsheg.large.model import LargeModel  # so that a step which is handed the scores needs no torch

        batch.loaded[NETWORK] = LargeModel(batch.models[NETWORK], batch.gpu)
    return np.asarray(batch.loaded[NETWORK].scores(batch.tokens.sentences.codes, documents))


def refine_words(batch: Batch) -> Columns:
    texts, atoms, scores = batch.tokens.sentences, batch.shared(_atoms), batch.shared(_scores)
    starts = tokens_in(with_columns(batch.sentences, pa.table(refiner.refine_words(batch))), texts).start
    ends_word = np.where(np.isin(np.roll(atoms.start, -1), starts), MAY_END_WHOLE, MAY_CONTINUE)
    voted = np.where((atoms.cut > 0) & np.isin(atoms.cut, starts), MAY_CUT, ends_word)
    possible = syllable_items(texts.codes, atoms, atoms.bounds[:-1], atoms.bounds[1:], lexicon_of({})).mask
    labels = word_labels(scores, possible, voted, atoms.bounds)
    refined = with_edges(batch.sentences, texts, *tokens_of(texts.codes, atoms, labels))
    buffers = [None, pa.py_buffer(atoms.bounds.astype(np.int64) * SCORES.itemsize), pa.py_buffer(scores.tobytes())]
    carried = pa.Array.from_buffers(pa.large_binary(), len(refined), buffers)
    return {name: refined[name] for name in TOKEN_EDGES} | {NETWORK: carried}


def tagged_words(batch: Batch) -> pos.TaggedWords:
    """The tagger alone decides signs, numbers, foreign words, mantras, and the words that the user gave a class."""
    tagger, words, voted, _ = pos.tagged_words(batch)
    tokens, atoms = batch.tokens, batch.shared(_atoms)
    first = np.searchsorted(atoms.end, tokens.start, "right")
    scores, is_affix = batch.shared(_scores)[first], (tokens.start > atoms.start[first])[:, None]
    numbers = {tag: number for number, tag in enumerate(tagger.tags) if tag != ASPECT or batch.profile == "modern"}
    renumbered = np.array([numbers.get(tag, -1) for tag in batch.once(_network_tags)])
    choices = renumbered[np.where(is_affix, scores["affix_tags_chosen"], scores["tags_chosen"])]
    likelihoods = np.where(choices < 0, -np.inf, np.where(is_affix, scores["affix_tags"], scores["tags"]))
    is_allowed = tagger.chain.masks[words.mask[:, None], choices] == 0
    classes = np.unique([upos_of(tag, "VERB") for tag in tagger.tags], return_inverse=True)[1]
    is_settled = (atoms.kind[first] != SYLLABLE) | (voted == numbers.get(SANSKRIT))
    if batch.user_words is not None:
        is_settled |= with_listed_classes(words, tokens, batch.user_words).mask != words.mask
    tags = np.where(is_settled, voted, best_tags(choices, likelihoods, voted, is_allowed, classes)).astype(voted.dtype)
    return pos.TaggedWords(tagger, words, tags, classes_of(tagger.tags)[tags])


def verbal_predicates(batch: Batch) -> tuple[Array, Array]:
    atoms, scores = batch.shared(_atoms), batch.shared(_scores)["predicates"].copy()
    scores[atoms.kind != SYLLABLE, 1:] = -np.inf
    return best_spans(scores, atoms.bounds, np.zeros(len(scores)))[:2]


def find_entities(batch: Batch) -> Columns:
    """No name starts or stops inside a word."""
    atoms = batch.shared(_atoms)
    edges = np.where(np.isin(atoms.start, batch.tokens.start), 0, -np.inf)
    scores = batch.shared(_scores)["entities"].astype(np.float32)
    if "entities" in batch.models:
        scores[np.arange(len(scores)), labels_of(batch.shared(entities.found_names), len(scores))] += NAME_VOTE
    return entities.entity_columns(batch, Names(*best_spans(scores, atoms.bounds, edges)))


def find_arguments(batch: Batch) -> Columns:
    tokens, atoms = batch.tokens, batch.shared(_atoms)
    voted = links_in(pa.table(arguments.find_arguments(batch)), ARGUMENTS, tokens)
    voted_verbs, voted_roles = np.full((2, len(tokens.start)), -1)
    voted_verbs[voted.targets] = voted.sources
    voted_roles[voted.targets] = pc.index_in(voted.labels, pa.array(ROLES)).to_numpy()
    token_of = np.searchsorted(tokens.end, atoms.start, "right")
    verbs, heads, roles = best_links(batch.shared(_scores), token_of, atoms.bounds, voted_verbs, voted_roles).T
    bounds = np.searchsorted(verbs, tokens.bounds).astype(np.int32)
    firsts = np.repeat(tokens.bounds[:-1], np.diff(bounds))
    fields = [(verbs - firsts).astype(np.int32), (heads - firsts).astype(np.int32), pa.array(ROLES).take(roles)]
    links = pa.StructArray.from_arrays(fields, type=ARGUMENTS.item_type)
    return {ARGUMENTS.column: pa.ListArray.from_arrays(bounds, links)}


SUBSTITUTES: dict[Callable[..., Any], Callable[..., Any]] = {
    refiner.refine_words: refine_words,
    pos.tagged_words: tagged_words,
    predicates.verbal_predicates: verbal_predicates,
    arguments.find_arguments: find_arguments,
    entities.find_entities: find_entities,
}
