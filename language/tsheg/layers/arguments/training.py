"""Learn the argument model from the gold alone, by AdaGrad. Each choice sees the model's own earlier ones."""

from typing import NamedTuple

import numpy as np

from tsheg.compiled import Array, inner_kernel, kernel
from tsheg.layers.arguments.features import (
    HEAD_ROWS,
    MOST_VERBS,
    PAIR_ROWS,
    ROWS,
    VERB_ROWS,
    Links,
    Words,
    candidates,
    head_rows,
    link,
    may_head,
    no_links,
    verb_rows,
    words_of,
)
from tsheg.layers.arguments.model import LABELS, STEP, WIDTH, ArgumentModel, score_roles
from tsheg.layers.pos.learning import TaggingText, linked_gold
from tsheg.profiles import PROFILES
from tsheg.simd import load, plus, store
from tsheg.training.gold_labels import GOLD, RELATED
from tsheg.training.train import Training

_NEGLIGIBLE = 2e-3  # a gradient that is not worth its writes to memory
_RECALL_BONUS = 0.6  # the likeliest labels give too few links for the best F


class Schedule(NamedTuple):
    epochs: int
    rate: float = 0.3
    output_rate: float = 0.05
    dropout: float = 0.2  # of features, and of hidden units


_EPOCHS = {RELATED: 3, GOLD: 10}  # in this order


def untrained_arguments() -> ArgumentModel:
    random = np.random.default_rng(0)
    table, output = random.normal(0, 0.001, (ROWS, WIDTH)), random.normal(0, 0.3, (WIDTH, LABELS))
    return ArgumentModel(table.astype(np.float32), output.astype(np.float32), np.zeros(LABELS, np.float32))


def finished(model: ArgumentModel, recall_bonus: float = _RECALL_BONUS) -> ArgumentModel:
    """With a table of bytes."""
    table = np.clip(np.rint(model.table / STEP), -127, 127).astype(np.int8)
    bias = model.bias + np.eye(LABELS, dtype=np.float32)[0] * np.float32(recall_bonus)
    return model._replace(table=table, output=model.output * np.float32(STEP), bias=bias)


def right_links(words: Words, verbs: Array, heads: Array, roles: Array) -> Links:
    links = no_links(words)
    links.verb[heads], links.label[heads] = verbs, roles + 1
    return links


def train_arguments(start: ArgumentModel, words: Words, right: Links, schedule: Schedule) -> ArgumentModel:
    """A sentence may stand several times in `words`."""
    model, random = ArgumentModel(*map(np.copy, start)), np.random.default_rng(0)
    order = np.concatenate([random.permutation(len(words.starts)) for _ in range(schedule.epochs)])
    _learn(model, words, right, no_links(words), order, schedule.rate, schedule.output_rate, schedule.dropout)
    return model


@inner_kernel
def _descend(
    model: ArgumentModel, squares: Array, rows: Array, hidden: Array, errors: Array, rate: float, output_rate: float
) -> None:
    """`squares` has AdaGrad's sum for each row of the table, then for each hidden unit, and last for the bias."""
    size = square = 0.0
    for label in range(LABELS):
        size += errors[label] ** 2
    if size < _NEGLIGIBLE**2:
        return
    for unit in range(WIDTH):
        active = hidden[unit]
        if active:
            squares[ROWS + unit] += size * active**2
            change = np.float32(output_rate * active / np.sqrt(squares[ROWS + unit]))
            hidden[unit] = 0
            for label in range(LABELS):
                hidden[unit] += errors[label] * model.output[unit, label]
                model.output[unit, label] += change * errors[label]
            square += hidden[unit] ** 2
    squares[-1] += size
    for label in range(LABELS):
        model.bias[label] += rate * errors[label] / np.sqrt(squares[-1])
    for row in rows:
        squares[row] += square
        change, weights = np.float32(rate / np.sqrt(squares[row])), model.table[row]
        for unit in range(WIDTH):
            weights[unit] += change * hidden[unit]


@inner_kernel
def _with_dropout(table: Array, features: Array, dropout: float, kept: Array, hidden: Array) -> int:
    """Fill `hidden` from the features that are kept, and return their number."""
    count = 0
    for row in features:
        kept[count] = row
        count += np.random.random() >= dropout
    hidden[:] = 0
    for row in kept[:count]:
        store(hidden, 0, plus(load(hidden, 0, WIDTH), load(table, row * WIDTH, WIDTH)))
    for unit in range(WIDTH):
        hidden[unit] *= np.float32((1 - dropout) ** -2)
    for _ in range(int(-WIDTH * np.log(1 - dropout))):
        hidden[int(np.random.random() * WIDTH)] = 0
    return count


@kernel
def _learn(
    model: ArgumentModel,
    words: Words,
    right: Links,
    found: Links,
    order: Array,
    rate: float,
    output_rate: float,
    dropout: float,
) -> None:
    np.random.seed(0)
    squares, features = np.ones(ROWS + WIDTH + 1, np.float32), np.empty(HEAD_ROWS + VERB_ROWS + PAIR_ROWS, np.int64)
    verbs, pairs = np.empty(MOST_VERBS, np.int64), np.empty((MOST_VERBS, PAIR_ROWS), np.int64)
    kept, counts = np.empty((MOST_VERBS, len(features)), np.int64), np.empty(MOST_VERBS, np.int64)
    hidden, scores = np.empty((MOST_VERBS, WIDTH), np.float32), np.empty((MOST_VERBS, LABELS), np.float32)
    for step, sentence in enumerate(order):
        first, limit, slowing = words.starts[sentence], words.ends[sentence], min(1, 2 - 2 * step / len(order))
        found.verb[first:limit] = found.label[first:limit] = found.taken[first:limit] = 0
        for head in range(limit - 1, first - 1, -1):
            count = candidates(words, head, limit, found, verbs, pairs) if may_head(words.kinds[head]) else 0
            if count:
                head_rows(words, head, first, limit, features)
            top, verb, label = np.float32(0), 0, 0
            for each in range(count):
                verb_rows(words, verbs[each], first, limit, features[HEAD_ROWS:])
                for at in range(PAIR_ROWS):
                    features[HEAD_ROWS + VERB_ROWS + at] = pairs[each, at]
                counts[each] = _with_dropout(model.table, features, dropout, kept[each], hidden[each])
                best = score_roles(model, hidden[each], scores[each], top)
                if best:
                    top, verb, label = scores[each, best], verbs[each], best
            total = np.exp(-top)
            for each in range(count):
                for role in range(1, LABELS):
                    scores[each, role] = np.exp(scores[each, role] - top)
                    total += scores[each, role]
            for each in range(count):
                errors = scores[each]
                errors[0] = 0
                for role in range(1, LABELS):
                    errors[role] = (right.verb[head] == verbs[each] and right.label[head] == role) - errors[
                        role
                    ] / total
                    errors[0] += errors[role]
                _descend(
                    model,
                    squares,
                    kept[each, : counts[each]],
                    hidden[each],
                    errors,
                    rate * slowing,
                    output_rate * slowing,
                )
            if label:
                link(found, head, verb, label)


def linked_words(text: TaggingText) -> tuple[Words, Links]:
    sentences, tagger, words, tags = text.predicted
    described, (verbs, heads, roles) = words_of(words, tags, tagger.tags), text.labelled.links.T
    return described, right_links(described, sentences.tokens_at(verbs), sentences.tokens_at(heads), roles)


def learn_arguments(training: Training) -> None:
    if training.gold.by_teacher:
        from tsheg.layers.student.training import learn_students  # which needs torch

        learn_students(training)
    for profile, documents in linked_gold(training.gold).items():
        if any(document.arguments for document in documents) and not training.has_teacher(profile):
            text, name = training.shared(TaggingText, profile), PROFILES[profile].arguments
            training.begin(name, text.linked_characters())
            (words, right), model = linked_words(text), untrained_arguments()
            for origin, epochs in _EPOCHS.items():
                linked = text.linked(text.predicted.words, origin)
                sentences = words._replace(starts=linked.starts, ends=linked.ends)
                model = train_arguments(model, sentences, right, Schedule(epochs))
            training.models[name] = finished(model)._asdict()
