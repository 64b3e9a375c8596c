"""Each word's verb and role, by a network with one hidden layer, with a user's corrections laid over it.

A verb's share of that layer, and a head's, are worked out once, so a pair costs only a few rows. They come from the
student's states. A model that has no student sums rows for their features, and takes words from the end of the
sentence, so a verb's arguments are decided together: each choice sees those that are nearer to the verb.
"""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from tsheg.batch import Batch, Columns
from tsheg.compiled import Array, Arrays, inner_kernel, kernel
from tsheg.layers.arguments import ARGUMENTS, ROLES
from tsheg.layers.arguments.features import (
    AUXILIARY,
    HEAD_ROWS,
    MOST_VERBS,
    PAIR_ROWS,
    REACH,
    SHAPE_ROWS,
    VERB_ROWS,
    VERBAL_NOUN,
    Links,
    Words,
    candidates,
    head_rows,
    link,
    may_head,
    no_links,
    takes_arguments,
    verb_rows,
    words_of,
)
from tsheg.layers.pos.model import tagged_words
from tsheg.layers.pos.tagger import FIRST, WORD
from tsheg.layers.student.model import PRODUCT_STEP, STATE, WEIGHT_UNIT, WordStates, in_pairs, product_with, word_states
from tsheg.profiles import PROFILES
from tsheg.simd import bits_above, converted, first_greatest, greater, leading, load, paired, plus, store, times

WIDTH = 64
STEP = 1 / 64  # what 1 stands for in a finished table
NO_READOUTS = np.empty((0, STATE // 2, WIDTH, 2), np.int16)
_HIDDEN_UNIT = 256  # the integer that stands for 1 in the hidden layer
_ZEROS = np.zeros(WIDTH, np.int32)
_REMEMBERED = 1 << REACH.bit_length()  # words
LABELS = len(ROLES) + 1  # the first score is added to each role's, and no link scores 0
_ALL_SCORES = 4 * LABELS  # a power of two, with room for each candidate's


class ArgumentModel(NamedTuple):
    table: Array  # [row, WIDTH]; int8 once trained
    output: Array  # float32 [WIDTH, label]
    bias: Array  # float32 [label]
    readouts: Array = NO_READOUTS  # from the student's state of a head, and of a verb
    hash_version: Array = np.array([2])


def argument_model_from(arrays: Arrays) -> ArgumentModel:
    older = {"readouts": NO_READOUTS, "hash_version": np.array([1])}  # as release 0.2.0 stored it
    return ArgumentModel(**older | {field: arrays[field] for field in ArgumentModel._fields if field in arrays})


def find_links(model: ArgumentModel, words: Words, states: WordStates | None = None) -> tuple[Array, Array, Array]:
    """Verbs, heads and indexes into ROLES, in the order of verbs and then of heads. The model is a finished one."""
    words, links = words._replace(has_old_hash=bool(model.hash_version[0] == 1)), no_links(words)
    if states and len(model.readouts):
        _find_by_states(model, *_in_integers(model), words, states.pairs, links)
    else:
        _find(model, words, links)
    heads = np.flatnonzero(links.label > 0)
    heads = heads[np.argsort(links.verb[heads], kind="stable")].astype(np.int32)
    return links.verb[heads], heads, links.label[heads] - 1


@inner_kernel
def _sum_rows(table: Array, rows: Array) -> Any:
    total = converted(load(table, rows[0] * WIDTH, WIDTH), np.int16)
    for at in range(1, len(rows)):
        total = plus(total, converted(load(table, rows[at] * WIDTH, WIDTH), np.int16))
    return total


@inner_kernel
def _scores(output: Array, hidden: Array) -> Any:
    """Four partial sums, which do not wait for one another."""
    first, second = times(load(output, 0, LABELS), hidden[0]), times(load(output, LABELS, LABELS), hidden[1])
    third, fourth = (
        times(load(output, 2 * LABELS, LABELS), hidden[2]),
        times(load(output, 3 * LABELS, LABELS), hidden[3]),
    )
    for unit in range(4, WIDTH, 4):
        first = plus(first, times(load(output, unit * LABELS, LABELS), hidden[unit]))
        second = plus(second, times(load(output, (unit + 1) * LABELS, LABELS), hidden[unit + 1]))
        third = plus(third, times(load(output, (unit + 2) * LABELS, LABELS), hidden[unit + 2]))
        fourth = plus(fourth, times(load(output, (unit + 3) * LABELS, LABELS), hidden[unit + 3]))
    return plus(plus(plus(first, second), third), fourth)


@inner_kernel
def score_roles(model: ArgumentModel, hidden: Array, scores: Array, least: np.float32) -> int:
    """Rectify `hidden`, fill `scores`, and return the best label, or 0 if none is above `least`."""
    store(hidden, 0, greater(load(hidden, 0, WIDTH), 0))
    store(scores, 0, plus(_scores(model.output, hidden), load(model.bias, 0, LABELS)))
    store(scores, 0, plus(load(scores, 0, LABELS), scores[0]))
    best, rivals = 0, bits_above(load(scores, 0, LABELS), least) & ~1
    while rivals:
        label, rivals = leading(~rivals), rivals & rivals - 1
        best = label if not best or scores[label] > scores[best] else best
    return best


@kernel
def _find(model: ArgumentModel, words: Words, links: Links) -> None:
    of_verbs, of_head = np.empty((_REMEMBERED, WIDTH), np.int16), np.empty(WIDTH, np.int16)
    hidden, scores = np.empty(WIDTH, np.float32), np.empty(LABELS, np.float32)
    verbs, pairs = (
        np.empty(MOST_VERBS, np.int64),
        np.empty((MOST_VERBS, PAIR_ROWS), np.int64),
    )
    as_verb, as_head = np.empty(VERB_ROWS, np.int64), np.empty(HEAD_ROWS, np.int64)
    for sentence in range(len(words.starts)):
        first, limit = words.starts[sentence], words.ends[sentence]
        for word in range(limit - 1, first - 1, -1):
            count = candidates(words, word, limit, links, verbs, pairs) if may_head(words.kinds[word]) else 0
            if count:
                head_rows(words, word, first, limit, as_head)
                store(of_head, 0, _sum_rows(model.table, as_head))
            top, verb, label = np.float32(0), 0, 0
            for candidate in range(count):
                both = plus(load(of_head, 0, WIDTH), load(of_verbs, verbs[candidate] % _REMEMBERED * WIDTH, WIDTH))
                store(hidden, 0, converted(plus(both, _sum_rows(model.table, pairs[candidate])), np.float32))
                best = score_roles(model, hidden, scores, top)
                if best:
                    top, verb, label = scores[best], verbs[candidate], best
            if label:
                link(links, word, verb, label)
            if takes_arguments(words.kinds[word]):
                verb_rows(words, word, first, limit, as_verb)
                store(of_verbs, word % _REMEMBERED * WIDTH, _sum_rows(model.table, as_verb))


def _in_integers(model: ArgumentModel) -> tuple[Array, Array]:
    """The output's weights and bias, with the first score added to each role's, so that it is 0 for no link."""
    output = np.vstack([model.output / STEP, model.bias])
    output = (output + output[:, :1]) * (np.arange(LABELS) > 0)
    return in_pairs(output[:-1]), np.rint(output[-1] * _HIDDEN_UNIT * WEIGHT_UNIT).astype(np.int32)


_readout_product, _output_product = product_with(WIDTH), product_with(LABELS)


@inner_kernel
def _read_out(weights: Array, state: Array) -> Any:
    sums = _readout_product(weights, state[: STATE // 2], load(_ZEROS, 0, WIDTH))
    return converted(times(converted(sums, np.float32), PRODUCT_STEP * _HIDDEN_UNIT), np.int16)


@kernel
def _find_by_states(
    model: ArgumentModel, output: Array, bias: Array, words: Words, states: Array, links: Links
) -> None:
    of_verbs, hidden = np.empty((_REMEMBERED, WIDTH), np.int16), np.empty((MOST_VERBS, WIDTH // 2), np.int32)
    verbs, pairs = np.empty(MOST_VERBS, np.int64), np.empty((MOST_VERBS, SHAPE_ROWS), np.int64)
    scores = np.empty(_ALL_SCORES, np.int32)
    for sentence in range(len(words.starts)):
        first, limit = words.starts[sentence], words.ends[sentence]
        for word in range(limit - 1, first - 1, -1):
            count = candidates(words, word, limit, links, verbs, pairs) if may_head(words.kinds[word]) else 0
            if count:
                of_head = _read_out(model.readouts[0], states[word])
                for each in range(count):
                    of_pair = times(_sum_rows(model.table, pairs[each, :SHAPE_ROWS]), int(STEP * _HIDDEN_UNIT))
                    of_verb = load(of_verbs, verbs[each] % _REMEMBERED * WIDTH, WIDTH)
                    store(hidden[each], 0, paired(greater(plus(plus(of_head, of_verb), of_pair), 0)))
                store(scores, 0, load(_ZEROS, 0, _ALL_SCORES))
                for each in range(count):
                    store(
                        scores,
                        each * LABELS,
                        _output_product(output, hidden[each, : WIDTH // 2], load(bias, 0, LABELS)),
                    )
                best = first_greatest(load(scores, 0, _ALL_SCORES))
                links.verb[word], links.label[word] = verbs[best // LABELS], best % LABELS
            if takes_arguments(words.kinds[word]):
                store(of_verbs, word % _REMEMBERED * WIDTH, _read_out(model.readouts[1], states[word]))


OVERRIDES = "overrides"  # among the model's arrays, if it was corrected: float32 [row, label]
ROWS, OVERRIDE_LABELS = 1 << 18, len(ROLES) + 1  # label 0 is no link
_NEAREST = (-1, 0, 1, 2)  # of the verbs after a word; -1 is the one before it
Found = tuple[Array, Array, Array]  # verbs, heads and indexes into ROLES


class Pairs(NamedTuple):
    """In the order of verbs, and then of heads."""

    verb: Array
    head: Array
    label: Array  # the network's
    rows: Array  # [pair, template]

    def scores(self, overrides: Array) -> Array:
        scores = np.eye(OVERRIDE_LABELS, dtype=np.float32)[self.label]
        for rows in self.rows.T:
            scores += overrides[rows]
        return scores


def with_overrides(arrays: Arrays, words: Words, found: Found) -> Found:
    if OVERRIDES not in arrays:
        return found
    pairs = pairs_of(words, found)
    linked = np.flatnonzero(labels := pairs.scores(arrays[OVERRIDES]).argmax(axis=1))
    return pairs.verb[linked], pairs.head[linked], labels[linked] - 1


def pairs_of(words: Words, found: Found) -> Pairs:
    """Those that the network linked, and each possible head with the verbs that are nearest to it."""
    count, sentence = len(words.kinds), np.repeat(np.arange(len(words.starts)), words.ends - words.starts)
    heads = np.flatnonzero(words.kinds <= AUXILIARY)
    verbs = np.flatnonzero((words.kinds <= VERBAL_NOUN) | (words.kinds == AUXILIARY))
    keys = [linked := found[0].astype(np.int64) * count + found[1]]
    for step in _NEAREST if len(verbs) else ():
        near = verbs[(np.searchsorted(verbs, heads, "right") + step).clip(0, len(verbs) - 1)]
        keys.append((near * count + heads)[(sentence[near] == sentence[heads]) & (near != heads)])
    verb, head = np.divmod(pairs := np.unique(np.concatenate(keys)), max(count, 1))
    label = np.zeros(len(pairs), np.uint8)
    label[np.searchsorted(pairs, linked)] = found[2] + 1
    rank = np.searchsorted(verbs, verb) - np.searchsorted(verbs, head, "right")
    return Pairs(verb.astype(np.int32), head.astype(np.int32), label, _rows(words, verb, head, label, rank))


def _rows(words: Words, verb: Array, head: Array, label: Array, rank: Array) -> Array:
    stem, noun, marker = words.keys[verb, FIRST], words.keys[head, WORD], words.tags[words.closers[head]]
    distance, tag = (verb - head).clip(-1, 4), words.tags[head]
    templates = [
        (label,), (label, rank, stem), (label, rank, noun), (label, rank, marker), (label, rank, stem, marker),
        (label, rank, noun, marker), (rank, stem, noun), (rank, stem, noun, marker), (label, rank, stem, noun),
        (label, rank, tag, marker), (rank, stem, tag, marker, distance), (rank, stem, noun, marker, distance),
    ]  # fmt: skip
    rows = np.empty((len(verb), len(templates)), np.uint32)
    for number, columns in enumerate(templates):
        key = np.full(len(verb), number + 1, np.uint64)
        for column in columns:
            key = (key ^ key >> np.uint64(29) ^ column.astype(np.uint64)) * np.uint64(0x2545F4914F6CDD1D)
        rows[:, number] = key >> np.uint64(40) & np.uint64(ROWS - 1)
    return rows


_ROLES = pa.array(ROLES)


def find_arguments(batch: Batch) -> Columns:
    tagger, words, tags, _ = batch.shared(tagged_words)
    arrays, described = batch.models[PROFILES[batch.profile].arguments], words_of(words, tags, tagger.tags)
    model = argument_model_from(arrays)
    found = find_links(model, described, batch.shared(word_states) if len(model.readouts) else None)
    verbs, heads, roles = with_overrides(arrays, described, found)
    bounds = np.searchsorted(verbs, batch.tokens.bounds).astype(np.int32)
    firsts = np.repeat(batch.tokens.bounds[:-1], np.diff(bounds)).astype(np.int32)
    links = pa.StructArray.from_arrays([verbs - firsts, heads - firsts, _ROLES.take(roles)], type=ARGUMENTS.item_type)
    return {"arguments": pa.ListArray.from_arrays(bounds, links)}
