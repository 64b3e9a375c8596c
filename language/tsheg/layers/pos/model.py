"""The layer of parts of speech, and the tagged words that later layers share."""

from typing import NamedTuple

import pyarrow as pa

from tsheg.batch import Batch, Columns
from tsheg.compiled import Array
from tsheg.layers.pos.tagger import PosTagger, Rows, best_tags, pos_from, rows_of, with_listed_classes
from tsheg.layers.pos.upos import upos_of_tags
from tsheg.layers.predicates.features import classes_of
from tsheg.learners.chain import Items
from tsheg.profiles import PROFILES


class TaggedWords(NamedTuple):
    tagger: PosTagger
    words: Items  # each word's keys
    tags: Array  # an index into the tagger's tags
    classes: Array  # the tag's coarse class


class _Loaded(NamedTuple):
    tagger: PosTagger
    rows: Rows | None
    upos: pa.Array  # for each tag
    xpos: pa.Array
    classes: Array


def _load(batch: Batch) -> _Loaded:
    profile = PROFILES[batch.profile]
    tagger = pos_from(batch.models[profile.pos])
    upos = pa.array(upos_of_tags(batch.models[profile.pos], profile.auxiliary))
    return _Loaded(tagger, rows_of(tagger.chain), upos, pa.array(tagger.tags), classes_of(tagger.tags))


def tagged_words(batch: Batch) -> TaggedWords:
    """Ask through `batch.shared`."""
    tagger, rows, _, _, classes = batch.once(_load)
    words, listed = tagger.describe(batch.tokens, batch.types), batch.user_words
    held = words if listed is None else with_listed_classes(words, batch.tokens, listed)
    tags = best_tags(tagger.chain, rows, held) if rows else tagger.tag(held)
    return TaggedWords(tagger, words, tags, classes[tags])


def tag_words(batch: Batch) -> Columns:
    loaded, tags = batch.once(_load), batch.shared(tagged_words).tags
    return {"upos": batch.tokens.coded(tags, loaded.upos), "xpos": batch.tokens.coded(tags, loaded.xpos)}
