"""What the network says of each atom, and the words, tags, spans and links that follow.

The small models vote too: they err in other places than the network, which is too sure of itself.
"""

import numpy as np

from tsheg.compiled import Array, kernel
from tsheg.layers.arguments import ROLES
from tsheg.layers.entities import TYPES
from tsheg.segmenter.labels import MAY_CONTINUE, MAY_CUT, MAY_END_WHOLE, labels_of

CUTS = np.array([MAY_CONTINUE, MAY_CUT, MAY_END_WHOLE], np.uint8)
# Spans are labelled 0 for outside, and then with a pair for each type: one for the first atom, one for any other.
PREDICATE_LABELS, ENTITY_LABELS = 3, 1 + 2 * len(TYPES)
CHOICES = 4  # only so many of the likeliest tags and links are kept

# One record for each atom. The floats are log probabilities.
SCORES = np.dtype(
    [
        ("cuts", "<f2", len(CUTS)),
        ("predicates", "<f2", PREDICATE_LABELS),
        ("entities", "<f2", ENTITY_LABELS),
        ("tags", "<f2", CHOICES),  # of a word that starts here
        ("tags_chosen", "u1", CHOICES),
        ("affix_tags", "<f2", CHOICES),  # of its affix, should that be cut off
        ("affix_tags_chosen", "u1", CHOICES),
        ("no_link", "<f2"),
        ("links", "<f2", CHOICES),  # as the first atom of an argument's head
        ("link_roles", "u1", CHOICES),
        ("link_distances", "u1", CHOICES),  # how many atoms later the verb starts
    ]
)

# These were chosen on dev. The first five are added to log probabilities.
CUT_VOTE = 2.5
TAG_VOTE = 2.0
NAME_VOTE = 1.0
LINK_VOTE = 2.5
ALLOWED_TAG = 4.0
_UNLISTED_CHOICE = -12.0  # of the tagger's tag, where it is not among the network's choices
LINK_TEMPERATURE = 2.0
LEAST_LINK = 0.35  # a probability


def best_spans(scores: Array, bounds: Array, edges: Array) -> tuple[Array, Array, Array]:
    """The first atom, the last atom and the type of each span on the best path. None crosses one of `bounds`.

    `edges` is added to the score of a path on which a span starts or stops just before that atom.
    """
    path = _best_path(scores.astype(np.float32), np.isin(np.arange(len(scores)), bounds), edges.astype(np.float32))
    begins, goes_on = path % 2 == 1, np.append((path[1:] > 0) & (path[1:] % 2 == 0), False)
    return np.flatnonzero(begins), np.flatnonzero((path > 0) & ~goes_on), path[begins] // 2


@kernel
def _best_path(scores: Array, opens: Array, edges: Array) -> Array:
    count, labels = scores.shape
    best, before = np.zeros((count + 1, labels)), np.zeros((count, labels), np.uint8)
    for atom in range(count):
        likeliest = int(np.argmax(best[atom]))
        for label in range(labels):
            source, score = likeliest, best[atom, likeliest] + edges[atom]
            if label == 0 and best[atom, 0] >= score:
                source, score = 0, best[atom, 0]
            elif label > 0 and label % 2 == 0:
                source = label - 1 + int(np.argmax(best[atom, label - 1 : label + 1]))
                score = -np.inf if opens[atom] else best[atom, source]
            best[atom + 1, label] = score + scores[atom, label]
            before[atom, label] = source
    path, last = np.zeros(count, np.int64), np.argmax(best[count])
    for atom in range(count - 1, -1, -1):
        path[atom], last = last, before[atom, last]
    return path


def word_labels(scores: Array, possible: Array, voted: Array, bounds: Array) -> Array:
    """The segmenter's label for each atom, given its masks of the possible cuts and of the small models' choice.

    Words and names are chosen together, so that no word runs across the edge of a name.
    """
    cuts = np.where(possible[:, None] & CUTS, scores["cuts"] + CUT_VOTE * (voted[:, None] == CUTS), -np.inf)
    cost_of_ending = cuts.max(axis=1) - cuts[:, 1:].max(axis=1)
    firsts, lasts, _ = best_spans(scores["entities"], bounds, -np.roll(cost_of_ending, 1))
    cuts[np.append(firsts - 1, lasts), 0] = -np.inf
    chosen = CUTS[cuts.argmax(axis=1)]
    return labels_of(chosen == MAY_CONTINUE, chosen == MAY_CUT)


def best_tags(tags: Array, scores: Array, voted: Array, is_allowed: Array, classes: Array) -> Array:
    """For each token, the likeliest tag of the likeliest class, among the network's choices and the tagger's own.

    `is_allowed` says which of the choices the tagger would allow the word, and `classes` numbers each tag's UPOS.
    """
    tags = np.column_stack([tags, voted])
    scores = np.column_stack([scores + ALLOWED_TAG * is_allowed, np.full(len(voted), _UNLISTED_CHOICE + ALLOWED_TAG)])
    weights = np.exp(scores + TAG_VOTE * (tags == voted[:, None]))
    pooled = _pooled(weights, classes[tags])
    best = np.where(pooled == pooled.max(axis=1, keepdims=True), weights, -1).argmax(axis=1)
    return np.asarray(tags[np.arange(len(tags)), best])


def _pooled(weights: Array, groups: Array) -> Array:
    """Each choice with the weight of all in its row that share its group."""
    return np.asarray(((groups[:, :, None] == groups[:, None]) * weights[:, None]).sum(axis=2))


def best_links(scores: Array, token_of: Array, bounds: Array, voted_verbs: Array, voted_roles: Array) -> Array:
    """Rows of a verb, a head and a role, in that order. A head has at most one verb, in its own sentence.

    `token_of` numbers the token that each atom starts in, and `bounds` are the sentences' first atoms.
    The votes are the small model's verb and role for each token as a head, or -1.
    """
    atoms, heads = np.arange(len(scores))[:, None], token_of[:, None]
    verb_atoms, roles = atoms + scores["link_distances"], scores["link_roles"]
    verbs = token_of.take(verb_atoms, mode="clip")
    is_possible = (verb_atoms < bounds[np.searchsorted(bounds, atoms, "right")]) & (verbs > heads)
    votes = (verbs == voted_verbs[heads]) * (0.5 + 0.5 * (roles == voted_roles[heads]))
    weights = np.exp((scores["links"] + LINK_VOTE * votes) / LINK_TEMPERATURE)
    no_link = np.exp((scores["no_link"] + LINK_VOTE * (voted_verbs[token_of] < 0)) / LINK_TEMPERATURE)
    chances = _pooled(weights * is_possible, verbs * len(ROLES) + roles) / (weights.sum(axis=1) + no_link)[:, None]

    likely = np.flatnonzero(chances.max(axis=1) > LEAST_LINK)
    likely = likely[np.argsort(-chances[likely].max(axis=1), kind="stable")]
    surest = likely[np.unique(token_of[likely], return_index=True)[1]]
    choice = chances[surest].argmax(axis=1)
    links = np.column_stack([verbs[surest, choice], token_of[surest], roles[surest, choice]])
    return np.asarray(links[np.argsort(links[:, 0], kind="stable")])
