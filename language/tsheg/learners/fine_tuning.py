"""Fine-tuning a hashed linear model so that it follows some corrections, and keeps the rest in place.

Each item (a syllable, a word, a pair of words) reads some rows of the weights, and should get a label of some group.
Its rows are raised for that whole group until it wins. A row takes a large share of the rise only if several
corrections read it and few other items do, so what is learned is what the corrections have in common.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tsheg.compiled import Array, kernel
from tsheg.learners.chain import Chain, Items, add_weights, hash_features, new_block
from tsheg.learners.viterbi import advantages, decode, forward

UNKNOWN = -1
FAR = 1e20  # a margin beyond this is a mask's, and no weight can change it
_ROUNDS = 8
# These two count in the model's usual margin, by which a recurring correction must win.
_KEPT = 0.3  # by how much an uncorrected item must still win, if it did before
_BOUND = 4  # the most that a weight moves
_RECURRING = 4  # a correction that is made less often wins by less
_AGREEING = 0.05  # how much an uncorrected item of the same group counts against a row


class Targets(NamedTuple):
    groups: Array  # bool [group, label]
    wanted: Array  # for each item, a group or UNKNOWN
    emphasis: Array | float = 1.0  # for each template, how far to prefer it to one that the items support as well


class _Evidence:
    """What the items say of each rule: of raising one row for one group."""

    def __init__(self, rows: Array, wanted: Array, groups: Array) -> None:
        keys, rules = np.unique(rows.astype(np.int64) * len(groups) + wanted[:, None], return_inverse=True)
        self.rules = rules.reshape(rows.shape)  # [item, template]
        self.row, self.group = np.divmod(keys, len(groups))
        uses, (_, row), overlap = (
            np.bincount(rules.ravel()),
            np.unique(self.row, return_inverse=True),
            groups @ groups.T,
        )
        self._agreeing = np.zeros(len(keys))
        for group in np.unique(self.group):
            members = self.group == group
            self._agreeing[members] = np.bincount(row, uses * overlap[group, self.group])[row[members]]
        readers = np.bincount(row, uses)[row]
        self._contrary = readers - self._agreeing
        # The more often a template's rows recur here, the likelier one is to meet a contrary item in other text.
        self._unseen = (readers[self.rules] > 1).mean(axis=0)

    def strengths(self, chosen: Array) -> Array:
        """For each chosen item and template. A rule that would be wrong as often as right has none."""
        rules = self.rules[chosen]
        support = np.bincount(rules.ravel(), minlength=len(self.row))[rules]
        against = self._contrary[rules] + _AGREEING * (self._agreeing[rules] - support) + self._unseen
        return np.asarray(support * np.maximum((support - against) / (support + against), 0) ** 2)


def fine_tuned(
    weights: Array, rows: Array, targets: Targets, corrected: Array, margins_of: Callable[[Array], Array]
) -> Array:
    """`rows[item, template]` index `weights`. `margins_of(weights)` says by how much each item's group wins."""
    margins = margins_of(weights)
    known = (targets.wanted != UNKNOWN) & (margins > -FAR)
    tried = corrected[known]
    if not tried.any():
        return weights
    evidence, margins = _Evidence(rows[known], targets.wanted[known], targets.groups), margins[known]
    usual = usual_margin(margins)
    goals = np.minimum(margins, _KEPT * np.minimum(margins, usual))
    goals[tried] = usual * (evidence.strengths(tried).max(axis=1) / _RECURRING).clip(0.1, 1)
    changed, raised = weights.astype(np.promote_types(weights.dtype, np.int16)), np.zeros(len(evidence.row))
    for _ in range(_ROUNDS):
        strengths, needs = evidence.strengths(tried) ** 2 * targets.emphasis, (goals - margins)[tried]
        needy = (needs > 0) & strengths.any(axis=1)
        if not needy.any():
            break
        steps = strengths[needy] * (needs[needy] / strengths[needy].sum(axis=1))[:, None]
        rules = evidence.rules[tried][needy].ravel()
        raised += np.bincount(rules, steps.ravel(), len(raised)) / np.bincount(rules, minlength=len(raised)).clip(1)
        used = raised > 0
        rises = targets.groups[evidence.group[used]] * raised[used, None].clip(max=_BOUND * usual)
        _add(changed, weights, evidence.row[used], rises)
        margins = margins_of(changed)[known]
        tried |= margins < goals  # an item that the rise has harmed now pushes back
    return narrow if ((narrow := changed.astype(weights.dtype)) == changed).all() else changed


def group_margins(scores: Array, targets: Targets) -> Array:
    inside = targets.groups[targets.wanted]
    return np.asarray(scores.max(1, where=inside, initial=-1e30) - scores.max(1, where=~inside, initial=-1e30))


def usual_margin(margins: Array) -> float:
    """The median, where the model has a choice."""
    free = np.abs(margins[np.abs(margins) < FAR])
    return float(np.median(free)) if len(free) else 1.0


def _add(changed: Array, weights: Array, rows: Array, rises: Array) -> None:
    touched, place = np.unique(rows, return_inverse=True)
    sums = weights[touched].astype(np.float64)
    np.add.at(sums[:, : rises.shape[1]], place, rises)
    if changed.dtype.kind == "i":
        sums = np.rint(sums).clip(-np.iinfo(changed.dtype).max, np.iinfo(changed.dtype).max)
    changed[touched] = sums


def fine_tuned_chain(chain: Chain, items: Items, targets: Targets, corrected: Array | None = None) -> Array:
    """The `corrected` items are by default those that the chain gets wrong."""

    def margins_of(weights: Array) -> Array:
        return chain_margins(chain._replace(weights=weights), items, targets)

    corrected = ~targets.groups[targets.wanted, decode(chain, items)] if corrected is None else corrected
    return fine_tuned(chain.weights, _best_through(chain, items)[0], targets, corrected, margins_of)


def chain_margins(chain: Chain, items: Items, targets: Targets) -> Array:
    """By how much the best path through each item's group beats the best path that avoids it."""
    return group_margins(_best_through(chain, items)[1], targets)


@kernel
def _best_through(chain: Chain, items: Items) -> tuple[Array, Array]:
    """Each item's rows of the weights, and the score of the best path through each of its labels, less a constant."""
    block, labels, backwards = new_block(chain, items), chain.masks.shape[1], chain.transitions.T.copy()
    rows = np.zeros((len(items.mask), len(chain.templates)), np.uint32)
    best = np.zeros((len(items.mask), labels), np.float32)
    ahead, behind, turned = np.empty_like(block.scores), np.empty_like(block.scores), np.empty_like(block.scores)
    gains, backward_gains = advantages(chain.transitions), advantages(backwards)
    for sequence in range(len(items.starts)):
        first, length = items.starts[sequence], items.ends[sequence] - items.starts[sequence]
        hash_features(chain, items, sequence, sequence + 1, block)
        add_weights(chain, items, sequence, sequence + 1, block)
        for at in range(length):
            for label in range(labels):
                turned[at, label] = block.scores[length - 1 - at, label]
        forward(chain.transitions, gains, block.scores, length, ahead)
        forward(backwards, backward_gains, turned, length, behind)
        for at in range(length):
            for template in range(len(chain.templates)):
                rows[first + at, template] = block.rows[template, at]
            for label in range(labels):
                best[first + at, label] = ahead[at, label] + behind[length - 1 - at, label] - block.scores[at, label]
    return rows, best
