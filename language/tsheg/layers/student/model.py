"""The student on a CPU, compiled: one bidirectional LSTM, whose products are of integers.

A sentence is read on its own, and each sum has one order, so its states are the same in any batch.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tsheg.batch import Batch
from tsheg.compiled import Array, Arrays, inner_kernel, kernel, signed, unsigned
from tsheg.layers.pos.model import tagged_words
from tsheg.layers.pos.tagger import FIRST, LAST, WORD
from tsheg.layers.pos.upos import tag_keys
from tsheg.learners.chain import Items
from tsheg.profiles import PROFILES
from tsheg.segmenter.tokens import Tokens, token_at
from tsheg.simd import converted, greater, lesser, load, over, paired, pairs_times_plus, part, plus, store, times
from tsheg.text.atoms import Atoms

WIDTH, HIDDEN = 32, 32  # of a word's vector, and of its state in each direction
STATE, GATES = 2 * HIDDEN, 4 * HIDDEN
_INPUT, _FORGET, _CANDIDATE, _OUTPUT = range(0, GATES, HIDDEN)  # torch's order
ROWS = 1 << 16
SPAN_LABELS, SPAN_SCORES = 3, 8  # a word scores the labels of its first syllable, and of any other: four places each
TABLE_UNIT, STATE_UNIT, WEIGHT_UNIT = 64, 1024, 2048  # the integers that stand for 1
PRODUCT_STEP = 1 / (STATE_UNIT * WEIGHT_UNIT)
_COLUMNS = WORD, FIRST, LAST
_TANH_REACH = 3.6  # where the fraction below comes to 1


class Student(NamedTuple):
    table: Array  # int8 [row, WIDTH]
    weights: Array  # for each direction, as `in_pairs` gives them: from a word's vector and the last state to the gates
    bias: Array  # int32 [direction, gate]
    span_weights: Array  # from a state to SPAN_SCORES
    span_bias: Array


def in_pairs(weights: Array) -> Array:
    """From floats [input, output] to integers [pair of inputs, output, 2], which a processor multiplies at once."""
    rounded = np.rint(weights * WEIGHT_UNIT).clip(-32767, 32767).astype(np.int16)
    return np.ascontiguousarray(rounded.reshape(-1, 2, weights.shape[1]).transpose(0, 2, 1))


def word_rows(words: Items, tags: Array, names: Sequence[str]) -> Array:
    """For each word, the rows of the table whose sum is its vector. `tags` are indexes into `names`."""
    return _rows(words.columns, tags, tag_keys(names))


@inner_kernel
def _row(number: int, key: int) -> int:
    return signed((unsigned(key) * unsigned(8) + unsigned(number)) * unsigned(0x2545F4914F6CDD1D) >> unsigned(48))


@kernel
def _rows(columns: Array, tags: Array, keys: Array) -> Array:
    rows = np.empty((len(tags), len(_COLUMNS) + 1), np.uint16)
    for word in range(len(tags)):
        for number in range(len(_COLUMNS)):
            rows[word, number] = _row(number, columns[word, _COLUMNS[number]])
        rows[word, len(_COLUMNS)] = _row(len(_COLUMNS), keys[tags[word]])
    return rows


def product_with(outputs: int) -> Callable[[Array, Array, Any], Any]:
    """A kernel that adds to integer sums the product of weights `in_pairs` with inputs, which are in pairs too."""

    def product(weights: Array, pairs: Array, sums: Any) -> Any:
        for pair in range(len(pairs)):
            sums = pairs_times_plus(load(weights, pair * twice, twice), pairs[pair], sums)
        return sums

    twice = 2 * outputs
    return inner_kernel(product)


_gate_product, _span_product = product_with(GATES), product_with(SPAN_SCORES)


@inner_kernel
def _tanh(values: Any) -> Any:
    """By Lambert's continued fraction, to within 0.002."""
    values = lesser(greater(values, -_TANH_REACH), _TANH_REACH)
    square = times(values, values)
    above = times(values, plus(times(square, plus(square, 105)), 945))
    return over(above, plus(times(square, plus(times(square, 15), 420)), 945))


@inner_kernel
def _logistic(values: Any) -> Any:
    return plus(times(_tanh(times(values, 0.5)), 0.5), 0.5)


@inner_kernel
def _step(weights: Array, bias: Array, vector: Array, last: Array, cell: Array) -> Any:
    """Move the cell on by a word, and return the new state."""
    sums = _gate_product(weights[len(vector) :], last, _gate_product(weights, vector, load(bias, 0, GATES)))
    gates = times(converted(sums, np.float32), PRODUCT_STEP)
    added = times(_logistic(part(gates, _INPUT, HIDDEN)), _tanh(part(gates, _CANDIDATE, HIDDEN)))
    store(cell, 0, plus(times(_logistic(part(gates, _FORGET, HIDDEN)), load(cell, 0, HIDDEN)), added))
    state = times(_logistic(part(gates, _OUTPUT, HIDDEN)), _tanh(load(cell, 0, HIDDEN)))
    return paired(converted(times(state, STATE_UNIT), np.int16))


@inner_kernel
def _read(student: Student, rows: Array, vectors: Array, cells: Array, start: Array, states: Array) -> None:
    """Fill in one sentence's states. `start` is the state before any word."""
    table, weights, bias = student.table, student.weights, student.bias
    for word in range(len(rows)):
        total = converted(load(table, rows[word, 0] * WIDTH, WIDTH), np.int16)
        for number in range(1, len(_COLUMNS) + 1):
            total = plus(total, converted(load(table, rows[word, number] * WIDTH, WIDTH), np.int16))
        store(vectors[word], 0, paired(times(total, STATE_UNIT // TABLE_UNIT)))
    cells[:] = 0
    for word in range(len(rows)):  # the two directions take turns, so that neither waits for its own last step
        back, half = len(rows) - 1 - word, HIDDEN // 2
        before, after = (states[word - 1], states[back + 1]) if word else (start, start)
        store(states[word], 0, _step(weights[0], bias[0], vectors[word, : WIDTH // 2], before[:half], cells[0]))
        store(
            states[back],
            half,
            _step(weights[1], bias[1], vectors[back, : WIDTH // 2], after[half : 2 * half], cells[1]),
        )


@kernel
def _states(student: Student, rows: Array, starts: Array, ends: Array) -> Array:
    """For each word of these sentences, its STATE numbers in pairs."""
    longest = 0
    for sentence in range(len(starts)):
        longest = max(longest, ends[sentence] - starts[sentence])
    states, vectors = np.empty((len(rows), STATE // 2), np.int32), np.empty((longest, WIDTH // 2), np.int32)
    cells, start = np.empty((2, HIDDEN), np.float32), np.zeros(STATE // 2, np.int32)
    for sentence in range(len(starts)):
        first, limit = starts[sentence], ends[sentence]
        _read(student, rows[first:limit], vectors, cells, start, states[first:limit])
    return states


@kernel
def _span_scores(student: Student, states: Array, tokens: Tokens, atoms: Atoms) -> Array:
    of_words, scores = (
        np.empty((len(states), 2, 4), np.float32),
        np.empty((len(atoms.key) + 1, SPAN_LABELS), np.float32),
    )
    for word in range(len(states)):
        sums = _span_product(student.span_weights, states[word, : STATE // 2], load(student.span_bias, 0, SPAN_SCORES))
        store(of_words, word * SPAN_SCORES, times(converted(sums, np.float32), PRODUCT_STEP))
    word = 0
    for atom, start in enumerate(atoms.start):
        word = token_at(tokens.end, word, len(states), start)
        is_later = tokens.start[unsigned(word)] < start
        store(scores, atom * SPAN_LABELS, load(of_words, word * SPAN_SCORES + 4 * is_later, 4))
    return scores[:-1]


class WordStates(NamedTuple):
    student: Student
    pairs: Array  # int32 [word, STATE / 2]

    def span_scores(self, tokens: Tokens, atoms: Atoms) -> Array:
        """For each atom, a score for each label of a predicate's span, from the word that it starts in."""
        return _span_scores(self.student, self.pairs, tokens, atoms)


def states_of(
    models: Mapping[str, Arrays], profile: str, words: Items, tags: Array, names: Sequence[str]
) -> WordStates | None:
    """None if the bundle has no student for the profile."""
    if (arrays := models.get(PROFILES[profile].student)) is None:
        return None
    student = Student(*(arrays[field] for field in Student._fields))
    return WordStates(student, _states(student, word_rows(words, tags, names), words.starts, words.ends))


def word_states(batch: Batch) -> WordStates | None:
    """Ask through `batch.shared`."""
    tagger, words, tags, _ = batch.shared(tagged_words)
    return states_of(batch.models, batch.profile, words, tags, tagger.tags)
