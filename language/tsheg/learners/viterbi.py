"""Viterbi search: the best label path of a sequence, and the next best after it."""

import numpy as np

from tsheg.compiled import Array, inner_kernel, kernel
from tsheg.learners.chain import FORBIDDEN, GAP, LANES, Chain, Items, new_block, score_block
from tsheg.simd import greater, load, plus, store


@kernel
def advantages(transitions: Array) -> Array:
    """`[a, b]`: the most that label b can gain on label a at the next step."""
    labels = len(transitions) - 1
    gains = np.full((labels, labels), -np.inf, np.float32)
    for a in range(labels):
        for b in range(labels):
            for following in range(labels):
                gains[a, b] = max(gains[a, b], transitions[b, following] - transitions[a, following])
    return gains


@inner_kernel
def _forward_in_lanes(transitions: Array, scores: Array, length: int, best: Array) -> None:
    """For labels that fit in one vector. The lanes past them fill with numbers that nothing reads."""
    labels = len(transitions) - 1
    for at in range(1, length):
        top = best[at - 1, 0]
        reach = plus(load(transitions, 0, LANES), top)
        for previous in range(1, labels):
            reach = greater(reach, plus(load(transitions, previous * (labels + 1), LANES), best[at - 1, previous]))
            top = best[at - 1, previous] if best[at - 1, previous] > top else top
        store(best, at * LANES, plus(plus(reach, -top), load(scores, at * LANES, LANES)))


@inner_kernel
def forward(transitions: Array, gains: Array, scores: Array, length: int, best: Array) -> None:
    """Set `best[i, label]` to the score of the best path that gives item i that label, less a constant."""
    labels = len(transitions) - 1
    for label in range(labels):
        best[0, label] = transitions[labels, label] + scores[0, label]
    if best.shape[1] == scores.shape[1] == LANES and labels > 2:  # with fewer, a vector would reach past `transitions`
        return _forward_in_lanes(transitions, scores, length, best)
    for at in range(1, length):
        leader = 0
        for label in range(1, labels):
            leader = label if best[at - 1, label] > best[at - 1, leader] else leader
        top = best[at - 1, leader]
        for label in range(labels):
            best[at, label] = transitions[leader, label]
        for previous in range(labels):
            # Measuring from the leader keeps float32 precise at any length. A label too far
            # behind to overtake it anywhere is skipped, which is exact and saves most of the work.
            behind = best[at - 1, previous] - top
            if behind + gains[leader, previous] > 0:
                for label in range(labels):
                    best[at, label] = max(best[at, label], behind + transitions[previous, label])
        for label in range(labels):
            best[at, label] += scores[at, label]
    return None


@inner_kernel
def trace_back(transitions: Array, best: Array, following: int, at: int, paths: Array, path: int) -> float:
    """Fill `paths[path, :at + 1]` with the best labels that lead to `following`, and return their margin."""
    margin = -FORBIDDEN
    while at >= 0:
        choice, top, second = 0, best[at, 0] + transitions[0, following], FORBIDDEN
        for label in range(1, len(transitions) - 1):  # with no branch to mispredict
            score = best[at, label] + transitions[label, following]
            lesser = score if score < top else top
            choice += (label - choice) * (score > top)
            top, second = score if score > top else top, lesser if lesser > second else second
        paths[path, at] = following = choice
        margin, at = top - second if top - second < margin else margin, at - 1
    return float(margin)


@inner_kernel
def best_paths(transitions: Array, best: Array, length: int, beam: float, paths: Array, queue: Array) -> int:
    """Fill `paths` with the best paths in order, none more than `beam` below the first; return how many.

    Every other path leaves a better one at some item and is optimal before that item, so each path
    found offers its detours to a short sorted queue. `queue` is scratch: float64 [len(paths), 4].
    """
    labels, wanted = len(transitions) - 1, len(paths)
    trace_back(transitions, best, labels, length - 1, paths, 0)
    found, waiting, loss, fork = 1, 1, 0.0, length
    while found < wanted:
        path = found - 1
        for at in range(fork):
            following = paths[path, at + 1] if at + 1 < length else labels
            taken = best[at, paths[path, at]] + transitions[paths[path, at], following]
            for label in range(labels):
                detour = loss + (taken - (best[at, label] + transitions[label, following]))
                if detour > beam or label == paths[path, at]:
                    continue
                if waiting == wanted and detour >= queue[waiting - 1, 0]:
                    continue
                waiting = min(waiting + 1, wanted)
                slot = waiting - 1
                while slot > found and queue[slot - 1, 0] > detour:
                    for field in range(4):
                        queue[slot, field] = queue[slot - 1, field]
                    slot -= 1
                queue[slot, 0], queue[slot, 1], queue[slot, 2], queue[slot, 3] = detour, path, at, label
        if waiting == found:
            break
        loss, parent, fork = queue[found, 0], int(queue[found, 1]), int(queue[found, 2])
        for at in range(fork + 1, length):
            paths[found, at] = paths[parent, at]
        paths[found, fork] = int(queue[found, 3])
        trace_back(transitions, best, int(queue[found, 3]), fork - 1, paths, found)
        found += 1
    return found


@kernel
def decode(chain: Chain, items: Items) -> Array:
    """The best label of each item."""
    labels, block, gains = np.zeros(len(items.mask), np.uint8), new_block(chain, items), advantages(chain.transitions)
    best, scored, place = np.empty_like(block.scores), 0, 0
    path = np.empty((1, len(best)), np.uint8)
    for sequence in range(len(items.starts)):
        if sequence == scored:
            scored, place = score_block(chain, items, sequence, block), 0
        first, length = items.starts[sequence], items.ends[sequence] - items.starts[sequence]
        if length:
            forward(chain.transitions, gains, block.scores[place:], length, best)
            trace_back(chain.transitions, best, chain.masks.shape[1], length - 1, path, 0)
            for at in range(length):
                labels[first + at] = path[0, at]
        place += length + GAP
    return labels
