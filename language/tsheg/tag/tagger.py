"""Parts of speech and predicates for a table of segmented sentences."""

import zlib
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tsheg.chain.model import Items
from tsheg.compiled import Array
from tsheg.segment.tokens import Tokens, tokens_in
from tsheg.tag.pos import PosTagger, word_items
from tsheg.tag.predicates import PredicateTagger, syllable_items
from tsheg.tag.upos import upos_of
from tsheg.text.atoms import Atoms, atoms_of


class Tagger(NamedTuple):
    pos: PosTagger
    predicates: PredicateTagger

    def tag(self, sentences: pa.Table) -> pa.Table:
        """`upos`, `xpos` and `predicates` for each row."""
        tokens = tokens_in(sentences)
        tags, atoms, syllables = tag_words(self.pos, tokens)
        return pa.table(
            {
                "upos": tokens.nested(pa.array(map(upos_of, self.pos.tags)).take(tags)),
                "xpos": tokens.nested(pa.array(self.pos.tags).take(tags)),
                "predicates": self.predicates.find(tokens, atoms, syllables, sentences["start"].to_numpy()),
            }
        )


def tag_words(pos: PosTagger, tokens: Tokens) -> tuple[Array, Atoms, Items]:
    """Each word's tag, and with it the atoms and features from which predicates are found."""
    words = word_items(tokens, pos.lexicon)
    tags = pos.tag(words)
    atoms = atoms_of(tokens.sentences)
    # By name, so that the predicate model still reads a retrained tagger with another tag list.
    names = np.array([zlib.crc32(tag.encode()) for tag in pos.tags], np.uint32)
    return tags, atoms, syllable_items(tokens, atoms, words, names[tags], pos.lexicon)
