"""The predicate paper's CRF over words: its three feature sets, and training it with CRFsuite."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pycrfsuite

from tsheg.compiled import Array
from tsheg.gold.documents import GoldDocument, Span
from tsheg.layers import REFINE, layers_of
from tsheg.layers.pos import tagger as pos
from tsheg.layers.pos.tagger import pos_from
from tsheg.layers.predicates import features as predicates
from tsheg.layers.predicates.features import BEGIN, INSIDE, OUTSIDE
from tsheg.layers.predicates.scoring import judged_predicates
from tsheg.learners.chain import Chain, Items, Template, hash_features, items_of, new_block, untrained, window
from tsheg.learners.viterbi import decode
from tsheg.loaded import Models
from tsheg.segmenter.tokens import Tokens, tokens_in
from tsheg.text.characters import IDEOGRAPH, LETTER
from tsheg.text.codepoints import from_strings
from tsheg.training.labelled import flat_spans

WORD, TAG, SYLLABLES, HEADWORD, PLACE, GROUP_SYLLABLES = range(6)
_REACH = 4  # words to either side of a headword that are described by it
_BITS, _L1, _L2, _ITERATIONS = 19, 0.1, 0.5, 100

CHUNKING: list[Template] = [
    *(window(WORD, offset) for offset in (-2, -1, 0, 1, 2)),
    *(window(WORD, offset, offset + 1) for offset in (-1, 0)),
    *(window(TAG, offset) for offset in (-2, -1, 0, 1, 2)),
    *(window(TAG, offset, offset + 1) for offset in (-2, -1, 0, 1)),
    *(window(TAG, offset, offset + 1, offset + 2) for offset in (-2, -1, 0)),
]
SEMANTIC: list[Template] = [
    *(window(column, 0) for column in (SYLLABLES, HEADWORD, PLACE, GROUP_SYLLABLES)),
    *([(PLACE, 0), (column, 0)] for column in (WORD, TAG, HEADWORD, GROUP_SYLLABLES)),
]

Vectors = Callable[[list[str]], Array]  # a row for each word


class Sample(NamedTuple):
    """Gold documents as the CRF meets them: with predicted words and tags."""

    gold: Sequence[GoldDocument]
    items: Items
    words: list[str]  # bare; empty for punctuation
    document: Array  # for each word
    start: Array  # in its document
    positions: Array  # in all the gold's text


def sample_of(gold: Sequence[GoldDocument], models: Models) -> Sample:
    """The tags are the classical tagger's, because the modern one has learned from the predicate gold."""
    sentences = models.segment(pa.array([document.text for document in gold]), "modern")
    sentences = models.annotate(sentences, layers_of(REFINE))
    tokens, tagger = tokens_in(sentences), pos_from(models.arrays("pos-classical"))
    words = tagger.describe(tokens)
    tags, kinds, counts = tagger.tag(words), tokens.kinds(), np.diff(tokens.bounds)
    columns = np.zeros((len(tags), 6), np.uint32)
    columns[:, WORD], columns[:, TAG] = words.columns[:, pos.WORD], tags
    columns[:, SYLLABLES] = words.columns[:, pos.LENGTH]
    is_verb = np.array([tag.startswith(("v.", "n.v.")) for tag in tagger.tags])[tags]
    for first, limit in zip(words.starts, words.ends, strict=True):
        describe_headwords(columns[first:limit], is_verb[first:limit], kinds[first:limit] == LETTER)
    bare = np.full(len(tags), "", object)
    bare[kinds <= IDEOGRAPH] = tokens.bare_words().values.to_pylist()
    return Sample(
        gold,
        items_of(columns, (kinds != LETTER).view(np.uint8), words.starts, words.ends),
        bare.tolist(),
        np.repeat(sentences["document"].to_numpy(), counts),
        tokens.start + np.repeat(sentences["start"].to_numpy() - tokens.sentences.bounds[:-1], counts),
        tokens.start + np.repeat(gold_shifts(gold, sentences, tokens), counts),
    )


def gold_shifts(gold: Sequence[GoldDocument], sentences: pa.Table, tokens: Tokens) -> Array:
    """What to add to a position in each sentence to get its place in all the gold's text, end to end."""
    origins = np.cumsum([0, *(len(document.text) for document in gold)])
    return np.asarray(
        origins[sentences["document"].to_numpy()] + sentences["start"].to_numpy() - tokens.sentences.bounds[:-1]
    )


def labelled(gold: Sequence[GoldDocument], items: Items, positions: Array) -> tuple[Items, Array]:
    """`positions` are where the items start in the gold's text. An unsure span is cut out of its sequence."""
    documents = from_strings([document.text for document in gold])

    def span_of_each_item(spans: list[list[Span]]) -> Array:
        covering = np.zeros(len(documents.codes), np.int32)
        for number, (start, end) in enumerate(zip(*flat_spans(documents, spans), strict=True), 1):
            covering[start:end] = number
        return np.where(items.mask == 0, covering[positions], 0)

    span = span_of_each_item([document.predicates for document in gold])
    labels = np.where(span == 0, OUTSIDE, np.where(span == np.append(0, span[:-1]), INSIDE, BEGIN))
    sure = span_of_each_item([document.unsure for document in gold]) == 0
    cuts = np.union1d(np.append(items.starts, len(span)), np.flatnonzero(np.diff(sure)) + 1)
    kept = sure[cuts[:-1]]
    return items._replace(starts=cuts[:-1][kept], ends=cuts[1:][kept]), labels


def describe_headwords(columns: Array, is_verb: Array, is_word: Array) -> None:
    """Verbs with at most one word between them form a group, and its first is the predicted headword."""
    groups: list[list[int]] = []
    for verb in np.flatnonzero(is_verb).tolist():
        if groups and verb - groups[-1][1] <= 2 and is_word[verb - 1]:
            groups[-1][1] = verb
        else:
            groups.append([verb, verb])
    described = 0
    for head, last in groups:
        near = np.arange(max(described, head - 1), min(len(columns), max(last, head + _REACH) + 1))
        columns[near, HEADWORD] = columns[head, WORD]
        columns[near, PLACE] = np.minimum(near - head, _REACH) + 2
        columns[near, GROUP_SYLLABLES] = min(columns[head : last + 1, SYLLABLES].sum(), 8)
        described = last + 1


def run_trial(train: Sample, others: Sequence[Sample], semantic: bool, vectors: Vectors | None) -> list[Array]:
    """Train one CRF. For each other sample, return `sentence_counts`."""

    def featured(sample: Sample) -> Items:
        return sample.items._replace(dense=vectors(sample.words)) if vectors else sample.items

    items, labels = labelled(train.gold, featured(train), train.positions)
    templates = CHUNKING + SEMANTIC * semantic
    chain = untrained(templates, _BITS, predicates.ALLOWED, predicates.FOLLOWS, items.dense.shape[1])
    chain = train_crf(chain, items, labels, _L1, _L2, _ITERATIONS)
    return [sentence_counts(sample, decode(chain, featured(sample))) for sample in others]


def sentence_counts(sample: Sample, labels: Array) -> Array:
    """[sentence, (all, clause-final), (gold, found, both)]. Gold spans count whether or not words can form them."""
    found: list[list[Span]] = [[] for _ in sample.gold]
    for first, last in zip(*predicates.spans_of(labels), strict=True):
        end = sample.start[last] + len(sample.words[last])
        found[sample.document[first]].append((int(sample.start[first]), int(end)))
    counts = np.zeros((len(sample.items.starts), 2, 3), np.int64)
    sentence_starts, origin = sample.positions[sample.items.starts], 0
    for document, spans in zip(sample.gold, found, strict=True):
        for measure, (right, judged) in enumerate(judged_predicates(document, spans).values()):
            for side, chosen in enumerate((right, judged, right & judged)):
                for start, _ in chosen:
                    counts[np.searchsorted(sentence_starts, origin + start, "right") - 1, measure, side] += 1
        origin += len(document.text)
    return counts


def attributes(chain: Chain, items: Items, sequence: int) -> list[dict[str, float]]:
    """A sequence as CRFsuite reads it. Attributes are named by weight row, so collisions are trained too."""
    first, limit = items.starts[sequence], items.ends[sequence]
    alone = items._replace(starts=items.starts[sequence : sequence + 1], ends=items.ends[sequence : sequence + 1])
    hash_features(chain, alone, 0, 1, block := new_block(chain, alone))
    described = []
    for item_rows, dense in zip(
        block.rows[:, : limit - first].T.tolist(), items.dense[first:limit].tolist(), strict=True
    ):
        values = {f"d{dimension}": value for dimension, value in enumerate(dense)}
        for row in item_rows:
            values[str(row)] = values.get(str(row), 0.0) + 1.0
        described.append(values)
    return described


def fit(chain: Chain, items: Items, gold: Array, path: Path, l1: float, l2: float, iterations: int) -> None:
    """Write CRFsuite's own model to `path`."""
    trainer = pycrfsuite.Trainer(verbose=False)
    trainer.set_params({"c1": l1, "c2": l2, "max_iterations": iterations, "feature.possible_states": True})
    trainer.set("feature.possible_transitions", True)
    for sequence, (first, limit) in enumerate(zip(items.starts, items.ends, strict=True)):
        trainer.append(attributes(chain, items, sequence), [str(label) for label in gold[first:limit]])
    trainer.train(str(path))


def with_weights(untrained: Chain, path: Path) -> Chain:
    tagger = pycrfsuite.Tagger()
    tagger.open(str(path))
    learned = tagger.info()
    chain = Chain(*map(np.copy, untrained))
    for (attribute, label), weight in learned.state_features.items():
        table = chain.dense_weights if attribute[0] == "d" else chain.weights
        table[int(attribute.lstrip("d")), int(label)] = weight
    for (before, after), weight in learned.transitions.items():
        chain.transitions[int(before), int(after)] += weight
    return chain


def train_crf(untrained: Chain, items: Items, gold: Array, l1: float, l2: float, iterations: int) -> Chain:
    """CRFsuite trains it, and the same kernel decodes it as any other chain."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.crfsuite"
        fit(untrained, items, gold, path, l1, l2, iterations)
        return with_weights(untrained, path)
