"""Teach the students, in torch: one network learns from every profile's text, and then a copy from each profile's."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from math import ceil
from typing import NamedTuple
from warnings import catch_warnings, filterwarnings

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tsheg.compiled import Array, Arrays, kernel
from tsheg.layers.arguments import ROLES
from tsheg.layers.arguments import model as arguments
from tsheg.layers.arguments.features import MOST_VERBS, SHAPE_ROWS, Links, Words, candidates, may_head, no_links
from tsheg.layers.arguments.features import ROWS as PAIR_TABLE_ROWS
from tsheg.layers.arguments.training import finished, linked_words
from tsheg.layers.pos.learning import TaggingText
from tsheg.layers.predicates.training import STUDENT_VOTES
from tsheg.layers.student.model import (
    HIDDEN,
    PRODUCT_STEP,
    ROWS,
    SPAN_LABELS,
    SPAN_SCORES,
    STATE,
    TABLE_UNIT,
    WIDTH,
    Student,
    in_pairs,
    word_rows,
)
from tsheg.profiles import NAMES, PROFILES
from tsheg.training.gold_labels import BY_TEACHER, GOLD
from tsheg.training.labelled import ANY_PREDICATE_LABEL
from tsheg.training.train import Training

_WORDS_TOGETHER, _WORDS_APART, _MOST_PASSES = 16_000_000, 12_000_000, 20  # that the network sees, in each phase
_GOLD_TIMES = 5
_GROUP, _GROUPS_IN_A_STEP = 1024, 4  # words in sentences of one length
_RATE, _TABLE_RATE, _WARM_UP = 1e-2, 0.15, 50
_DROPOUT = 0.1  # of a word's own row, and of its vector's numbers
_RECALL_BONUS = 0.4
_IMPOSSIBLE = -1e4


class Examples(NamedTuple):
    """All but the last two fields have a row for each word."""

    rows: Array
    reaches: Array  # [word, candidate]: how many words later each possible verb stands, or 0
    pair_rows: Array  # [word, candidate, feature]
    choices: Array  # 0 for no link; then each candidate with each role
    spans: Array  # [word, 2]: a bit for each label that its first syllable may have, and likewise for its last
    lengths: Array  # of each sentence
    times: Array  # how often each sentence counts in a pass


@kernel
def _candidates_of(words: Words, none: Links) -> tuple[Array, Array]:
    reaches = np.zeros((len(words.kinds), MOST_VERBS), np.uint8)
    rows = np.zeros((len(words.kinds), MOST_VERBS, SHAPE_ROWS), np.uint16)
    verbs = np.empty(MOST_VERBS, np.int64)
    for sentence in range(len(words.starts)):
        limit = words.ends[sentence]
        for head in range(words.starts[sentence], limit):
            for each in range(candidates(words, head, limit, none, verbs, rows[head]) * may_head(words.kinds[head])):
                reaches[head, each] = verbs[each] - head
    return reaches, rows


def examples_of(text: TaggingText, with_spans: bool) -> Examples:
    (sentences, tagger, words, tags), (described, right) = text.predicted, linked_words(text)
    reaches, pair_rows = _candidates_of(described, no_links(described))
    is_right = (reaches == (right.verb - np.arange(len(tags)))[:, None]) & (reaches > 0)
    choices = np.where(is_right.any(axis=1), is_right.argmax(axis=1) * len(ROLES) + right.label, 0)
    first, last = sentences.atoms_at(sentences.tokens.start), sentences.atoms_at(sentences.tokens.end - 1)
    is_own = np.column_stack([sentences.atoms.start[first] == sentences.tokens.start, last > first])
    spans = np.where(is_own & with_spans, text.labelled.predicates[np.column_stack([first, last])], ANY_PREDICATE_LABEL)
    openers = sentences.atoms.bounds[:-1]
    times = np.select([text.origins[openers] == BY_TEACHER, text.origins[openers] == GOLD], [1, _GOLD_TIMES])
    rows, lengths = word_rows(words, tags, tagger.tags), words.ends - words.starts
    return Examples(rows, reaches, pair_rows, choices, spans, lengths, times * text.labelled.linked[openers])


class Network(nn.Module):
    """The student, with the argument model that reads its states."""

    def __init__(self) -> None:
        super().__init__()
        self.table = nn.EmbeddingBag.from_pretrained(torch.randn(ROWS, WIDTH) * 0.05, False, mode="sum", sparse=True)
        pairs = torch.zeros(PAIR_TABLE_ROWS, arguments.WIDTH)
        self.pairs = nn.EmbeddingBag.from_pretrained(pairs, False, mode="sum", sparse=True)
        self.lstm = nn.LSTM(WIDTH, HIDDEN, bidirectional=True)
        self.head, self.verb = (nn.Linear(STATE, arguments.WIDTH, bias=False) for _ in range(2))
        self.roles, self.spans = nn.Linear(arguments.WIDTH, arguments.LABELS), nn.Linear(STATE, SPAN_SCORES)

    def states(self, rows: Array, shapes: Sequence[tuple[int, ...]]) -> Tensor:
        """The words come in groups, each of some sentences of one length."""
        vectors, states = self.table(torch.from_numpy(rows.astype(np.int32))), []
        for (sentences, length), group in zip(shapes, vectors.split([a * b for a, b in shapes]), strict=True):
            kept = functional.dropout(torch.ones(sentences, WIDTH), _DROPOUT, self.training)
            states.append(self.lstm(group.view(sentences, length, WIDTH).transpose(0, 1) * kept)[0].transpose(0, 1))
        return torch.cat([each.flatten(0, 1) for each in states])

    def choices(self, states: Tensor, reaches: Array, pair_rows: Array) -> Tensor:
        """The logits of each word's choices."""
        heads, ranks = np.nonzero(reaches)
        hidden = self.pairs(torch.from_numpy(pair_rows[heads, ranks].astype(np.int32)))
        for readout, words in ((self.head, heads), (self.verb, heads + reaches[heads, ranks])):
            hidden = hidden + readout(states.index_select(0, torch.from_numpy(words)))
        scores, logits = self.roles(hidden.relu()), torch.full((*reaches.shape, len(ROLES)), _IMPOSSIBLE)
        logits[heads, ranks] = scores[:, 1:] + scores[:, :1]
        return functional.pad(logits.flatten(1), (1, 0))


def _loss(network: Network, examples: Examples, groups: Sequence[Array], draw: np.random.Generator) -> Tensor:
    """Summed over the words of `groups`, which are [sentence, word]."""
    words = np.concatenate([group.ravel() for group in groups])
    rows, hidden = examples.rows[words], draw.random(len(words)) < _DROPOUT
    rows[hidden, 0] = draw.integers(ROWS, size=hidden.sum())  # as for a word that it never saw
    states = network.states(rows, [group.shape for group in groups])
    choices = network.choices(states, examples.reaches[words], examples.pair_rows[words])
    links = functional.cross_entropy(choices, torch.from_numpy(examples.choices[words]), reduction="sum")
    chances = network.spans(states).view(len(words), 2, -1)[..., :SPAN_LABELS].softmax(-1)
    allowed = torch.from_numpy(examples.spans[words, :, None] >> np.arange(SPAN_LABELS) & 1)
    return links - torch.log((chances * allowed).sum(-1) + 1e-12).sum()


def _groups(examples: Examples, passes: int, draw: np.random.Generator) -> Iterator[Array]:
    """Sentences of like length. The longer ones lose their first words, so none needs padding."""
    lengths, ends = examples.lengths, np.cumsum(examples.lengths)
    for _ in range(passes):
        order = draw.permutation(np.repeat(np.arange(len(lengths)), examples.times))
        order = order[np.argsort(lengths[order], kind="stable")]
        groups = np.split(order, np.flatnonzero(np.diff(np.cumsum(lengths[order]) // _GROUP)) + 1)
        for number in draw.permutation(len(groups)):
            yield (ends[groups[number], None] + np.arange(-lengths[groups[number]].min(), 0)).astype(np.int32)


def teach(network: Network, examples: Examples, words: int) -> Network:
    """A copy that has seen about that many words."""
    network, draw = deepcopy(network).train(), np.random.default_rng(0)
    groups = list(_groups(examples, min(ceil(words / (examples.lengths @ examples.times)), _MOST_PASSES), draw))
    tables = [network.table.weight, network.pairs.weight]
    others = [weights for weights in network.parameters() if all(weights is not table for table in tables)]
    optimizers = {
        torch.optim.Adagrad(tables, initial_accumulator_value=1e-5): _TABLE_RATE,
        torch.optim.AdamW(others, fused=True): _RATE,
    }
    for step, first in enumerate(range(0, len(groups), _GROUPS_IN_A_STEP)):
        loss = _loss(network, examples, groups[first : first + _GROUPS_IN_A_STEP], draw)
        torch.autograd.backward(loss * 2 / (_GROUP * _GROUPS_IN_A_STEP))
        for optimizer, rate in optimizers.items():
            optimizer.param_groups[0]["lr"] = rate * min((step + 1) / _WARM_UP, 1, 2 - 2 * first / len(groups))
            optimizer.step()
            optimizer.zero_grad()
    return network.eval()


def models_of(network: Network) -> tuple[Arrays, Arrays]:
    """The student and the argument model in integers, as the kernels take them."""
    weights: Arrays = {name: values.numpy() for name, values in network.state_dict().items()}
    lstm = [
        [weights[f"lstm.{name}_l0{side}"] for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")]
        for side in ("", "_reverse")
    ]
    student = Student(
        table=np.rint(weights["table.weight"] * TABLE_UNIT).clip(-127, 127).astype(np.int8),
        weights=np.stack([in_pairs(np.hstack(side[:2]).T) for side in lstm]),
        bias=np.rint([(side[2] + side[3]) / PRODUCT_STEP for side in lstm]).astype(np.int32),
        span_weights=in_pairs(weights["spans.weight"].T),
        span_bias=np.rint(weights["spans.bias"] / PRODUCT_STEP).astype(np.int32),
    )
    readouts = np.stack([in_pairs(weights[f"{name}.weight"].T) for name in ("head", "verb")])
    model = arguments.ArgumentModel(
        weights["pairs.weight"], weights["roles.weight"].T.copy(), weights["roles.bias"], readouts
    )
    return student._asdict(), finished(model, _RECALL_BONUS)._asdict()


def learn_students(training: Training) -> None:
    """For each profile whose text a teacher labelled, its student and its argument model."""
    profiles = list(filter(training.has_teacher, NAMES))
    texts = {profile: training.shared(TaggingText, profile) for profile in profiles}
    examples = {profile: examples_of(text, profile in STUDENT_VOTES) for profile, text in texts.items()}
    with torch.random.fork_rng([]), catch_warnings():
        filterwarnings("ignore", "Sparse invariant checks")  # of the gradients, which torch makes itself
        torch.manual_seed(0)
        start = teach(Network(), Examples(*map(np.concatenate, zip(*examples.values(), strict=True))), _WORDS_TOGETHER)
        for profile, text in texts.items():
            names = PROFILES[profile].student, PROFILES[profile].arguments
            for name in names:
                training.begin(name, text.linked_characters())
            training.models.update(zip(names, models_of(teach(start, examples[profile], _WORDS_APART)), strict=True))
