"""Parts of speech and predicates on one core, beside python-crfsuite with the same feature templates.

The peer gets every feature's column for nothing. It only joins them into attribute names, as its API needs, and tags.
It makes no lemmas and no predicate parts, which tsheg's time includes.
"""

import tempfile
import time

import pyarrow as pa
import pycrfsuite

from corpus import command_line, sample
from measuring import ratio, seconds, show, spread
from tsheg import Annotator
from tsheg.layers import TAG, layers_of
from tsheg.layers.pos.tagger import pos_from
from tsheg.layers.predicates.model import predicate_items
from tsheg.learners.chain import Chain, Items, chain_from
from tsheg.learners.viterbi import decode
from tsheg.segmenter.tokens import tokens_in
from tsheg.text.atoms import atoms_of

_TRAINING_SENTENCES = 1500


def attributes(chain: Chain, items: Items, sequence: int) -> list[tuple[str, ...]]:
    first, limit = items.starts[sequence], items.ends[sequence]
    columns = [["", "", *map(str, column), "", ""] for column in items.columns[first:limit].T.tolist()]
    named = []
    for number, template in enumerate(chain.templates.tolist()):
        cells = [columns[column][2 + offset : 2 + offset + limit - first] for column, offset in template if column >= 0]
        named.append(map("|".join, zip([str(number)] * (limit - first), *cells, strict=True)))
    return list(zip(*named, strict=True))


def peer_seconds(chain: Chain, items: Items) -> float:
    """The peer learns briefly from tsheg's own labels: its speed needs a model of the right shape, not a good one."""
    labels, trainer, tagger = (
        decode(chain, items).astype(str),
        pycrfsuite.Trainer("ap", verbose=False),
        pycrfsuite.Tagger(),
    )
    trainer.set("max_iterations", 2)
    for sequence in range(min(_TRAINING_SENTENCES, len(items.starts))):
        trainer.append(attributes(chain, items, sequence), labels[items.starts[sequence] : items.ends[sequence]])
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(f"{folder}/model")
        tagger.open(f"{folder}/model")
    began = time.process_time()
    for sequence in range(len(items.starts)):
        tagger.tag(attributes(chain, items, sequence))
    return time.process_time() - began


def main() -> None:
    data, models = command_line(__doc__).parse_args().data, Annotator().models
    sentences = models.segment(pa.array(sample(data, 4)), "modern")
    tagger, tokens = pos_from(models.arrays("pos-modern")), tokens_in(sentences)
    words = tagger.describe(tokens)
    syllables = predicate_items(tagger, tokens, atoms_of(tokens.sentences), words, tagger.tag(words))
    peer = len(tokens.start) / (
        peer_seconds(tagger.chain, words) + peer_seconds(chain_from(models.arrays("predicates")), syllables)
    )
    show("CRFsuite", spread([peer / 1e3], "k words/s"))
    own = [len(tokens.start) / each for each in seconds(lambda: models.annotate(sentences, layers_of(TAG)))]
    show("Tagging", spread([each / 1e3 for each in own], "k words/s"), f"{ratio(own, [peer])} CRFsuite")


if __name__ == "__main__":
    main()
