"""The layer of entities. A CRF labels syllables, and the words of each name become proper nouns."""

import numpy as np
import pyarrow as pa

from tsheg.batch import Batch, Columns
from tsheg.columns import with_values
from tsheg.compiled import Array, Arrays
from tsheg.layers.entities import ENTITIES, TYPES
from tsheg.layers.entities.features import entity_items, names_of, read_gazetteer
from tsheg.layers.entities.gazetteer import Names
from tsheg.layers.lemmas.model import type_forms
from tsheg.layers.pos.model import TaggedWords, tagged_words
from tsheg.layers.pos.tagger import with_listed_classes
from tsheg.layers.pos.upos import by_prefix
from tsheg.learners.chain import Items, chain_from
from tsheg.learners.viterbi import decode
from tsheg.segmenter.tokens import Tokens, kinds_of
from tsheg.text.atoms import Atoms
from tsheg.text.characters import DIGIT

_TYPES = pa.array(TYPES)
_GRAMMAR_TAGS = dict.fromkeys(("case", "cv", "cl", "punc"), 1)  # which keep their tags inside a name


def items_for(arrays: Arrays, tokens: Tokens, atoms: Atoms, tagged: TaggedWords) -> Items:
    items = entity_items(tokens, atoms, tagged.words, tagged.tags, tagged.tagger.tags)
    read_gazetteer(items, arrays["gazetteer"])
    return items


def found_names(batch: Batch) -> Names:
    """Ask through `batch.shared`."""
    arrays = batch.models["entities"]
    return names_of(
        decode(chain_from(arrays), items_for(arrays, batch.tokens, batch.atoms, batch.shared(tagged_words)))
    )


def find_entities(batch: Batch) -> Columns:
    return entity_columns(batch, batch.shared(found_names))


def entity_columns(batch: Batch, names: Names) -> Columns:
    """A name ends before its last tsheg, and before an affix that is a token of its own."""
    tokens, atoms = batch.tokens, batch.atoms
    first_tokens = np.searchsorted(tokens.end, atoms.start[names.first], "right")
    last_tokens = np.searchsorted(tokens.end, atoms.start[names.last], "right").clip(max=len(tokens.end) - 1)
    starts, ends = atoms.start[names.first], np.minimum(atoms.body_end[names.last], tokens.end[last_tokens])
    bounds = np.searchsorted(names.first, atoms.bounds).astype(np.int32)
    shifts = batch.sentences["start"].to_numpy() - tokens.sentences.bounds[:-1]
    shift = np.repeat(shifts.astype(np.int32), np.diff(bounds))
    spans = pa.StructArray.from_arrays([starts + shift, ends + shift, _TYPES.take(names.type)], type=ENTITIES.item_type)
    inside, _ = Names(first_tokens, last_tokens, names.type).atoms()
    return {
        "entities": pa.ListArray.from_arrays(bounds, spans),
        **_as_proper_nouns(batch, inside[np.diff(inside, prepend=-1) > 0]),
    }


def _as_proper_nouns(batch: Batch, inside: Array) -> Columns:
    """UPOS and lemmas, revised for the tokens `inside` names. XPOS still says what each word is by itself.

    A class in the user's word list holds.
    """
    tokens, (tagger, words, tags, _) = batch.tokens, batch.shared(tagged_words)
    inside = inside[by_prefix(tagger.tags, _GRAMMAR_TAGS, 0)[tags[inside]] == 0]
    inside = inside[kinds_of(tokens.sentences.codes, tokens.start[inside], tokens.end[inside]) != DIGIT]
    if batch.user_words is not None:
        unheld = words._replace(mask=np.zeros_like(words.mask))
        inside = inside[with_listed_classes(unheld, tokens, batch.user_words).mask[inside] == 0]
    forms = batch.shared(type_forms).take(batch.types.of_token[inside])
    revised = {"upos": pa.repeat("PROPN", len(inside)), "lemmas": forms}
    present = revised.keys() & batch.sentences.column_names
    return {name: with_values(batch.sentences[name], inside, revised[name]) for name in present}
