"""Train a chain as a CRF with CRFsuite. The result is decoded by the same kernel as any other."""

import tempfile
from pathlib import Path

import numpy as np
import pycrfsuite

from tsheg.compiled import Array
from tsheg.learners.chain import Chain, Items, hash_features, new_block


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
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.crfsuite"
        fit(untrained, items, gold, path, l1, l2, iterations)
        return with_weights(untrained, path)
