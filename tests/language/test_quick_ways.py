"""Each SIMD path gives what the plain way does, wherever in a vector or an array the text ends."""

import gc
import random
import weakref

import numpy as np
import pyarrow as pa
import pytest

from tsheg import Annotator
from tsheg.layers.pos.tagger import best_tags, pos_from, rows_of
from tsheg.learners.chain import items_of
from tsheg.learners.viterbi import decode
from tsheg.objects import substrings, untracked
from tsheg.segmenter.tokens import Tokens
from tsheg.text.atoms import atoms_of
from tsheg.text.codepoints import from_arrow, from_strings, to_arrow
from tsheg.text.keys import wide_keys
from tsheg.text.lexicon import flags_of, table_of
from tsheg.text.reading import reading_of
from tsheg.text.respelling import index_syllables

PIECES = [*["བོད་", "ཀྱི་", "པའི་", "བསྒྲུབས་", "བསྒྲིགསའི་", "ངོ།", "དགའ་།"] * 4, *" \nཀི་།༧é中😀\u200bཿ"]
CHANCE = random.Random(0)
TEXTS = ["".join(CHANCE.choices(PIECES, k=size % 24)) for size in range(300)]


def test_code_points_come_and_go_unchanged():
    texts = from_arrow(pa.array(TEXTS))
    assert texts.codes.tolist() == list(map(ord, "".join(TEXTS)))
    assert to_arrow(texts).to_pylist() == TEXTS


def test_a_remembered_syllable_is_read_as_it_is_alone():
    texts = from_strings(TEXTS)
    atoms, index = atoms_of(texts), index_syllables(texts)
    alone = [atoms_of(from_strings([text])) for text in TEXTS]
    for name in ("kind", "gap", "key", "stem"):
        assert np.array_equal(getattr(atoms, name), np.concatenate([getattr(each, name) for each in alone]))
    assert np.array_equal(atoms.end - atoms.start, np.concatenate([each.end - each.start for each in alone]))
    whole = "".join(TEXTS)
    spelt = np.array([whole[start:end] for start, end in zip(index.start, index.end, strict=True)])
    assert np.array_equal(spelt, np.array([whole[start:end] for start, end, _ in index.examples.T])[index.spelling])


def test_tokens_share_a_type_only_if_they_are_spelt_alike():
    texts, random = from_strings(["".join(TEXTS) + "ༀ" * 40 + "ཀ" * 40]), np.random.default_rng(0)
    starts = np.sort(random.integers(0, len(texts.codes) - 20, 20_000)).astype(np.int32)
    tokens = Tokens(texts, np.array([0, len(starts)]), starts, starts + random.integers(1, 20, len(starts), np.int32))
    types = tokens.types()
    assert tokens._replace(start=types.start, end=types.end).texts().take(types.of_token) == tokens.texts()
    assert np.array_equal(
        types.is_host[types.of_token],
        [0xF40 <= texts.codes[end] <= 0xF6C or texts.codes[end] == 0xF00 for end in tokens.end],
    )
    assert len(types.start) < 0.9 * len(starts)


def test_a_full_table_gives_each_key_its_own_flags_and_any_other_none():
    for size in (1, 3, 31, 500):
        numbers = {key: key % 65_000 + 1 for key in CHANCE.sample(range(1, 4 * size + 1), size)}
        table = table_of(numbers)
        assert [flags_of(table, key) for key in range(1, 4 * size + 1)] == [
            numbers.get(key, 0) for key in range(1, 4 * size + 1)
        ]


def test_texts_that_differ_have_other_wide_keys():
    texts = list({*TEXTS, *("\0" * count for count in range(9))})
    assert all(len(set(keys)) == len(texts) for keys in wide_keys(*from_strings(texts)))


@pytest.mark.parametrize("coarseness", [1, 12])  # coarse weights tie often
def test_the_taggers_own_search_finds_viterbis_tags(coarseness):
    chain, random = pos_from(Annotator().models.arrays("pos-modern")).chain, np.random.default_rng(0)
    chain = chain._replace(weights=chain.weights // coarseness, transitions=chain.transitions // coarseness)
    bounds = np.cumsum([0, 0, 1, 700, *random.integers(0, 40, 100)])
    columns, masks = random.integers(0, 50, (bounds[-1], 11), np.uint32), random.integers(0, 8, bounds[-1], np.uint8)
    items = items_of(columns, masks, bounds[:-1], bounds[1:])
    assert np.array_equal(best_tags(chain, rows_of(chain), items), decode(chain, items))
    assert rows_of(chain._replace(weights=chain.weights.astype(np.int16) * 100)) is None


def test_a_spelling_that_is_known_to_be_plain_is_still_read_with_its_neighbour():
    words = ["ཆེན", "ཕོ", "ཆེན་པོ", "ཅེན་མྱི", "ཆེན་ཕོ", "སློབ་གྲ", "ཆེན་ཕོའྀ"]
    usual = ["ཆེན", "ཕོ", "ཆེན་པོ", "ཅེན་མི", "ཆེན་པོ", "སློབ་གྲྭ", "ཆེན་པོའི"]
    for _ in range(2):
        assert [to_arrow(reading_of(from_strings([word])).texts)[0].as_py() for word in words] == usual
    assert not reading_of(plain := from_strings(["ཕོ་ཆེན་ཆེན་པོ"])).differs
    assert index_syllables(plain) is None


def test_substrings_are_slices():
    text, (starts, ends) = "".join(TEXTS[:30]), np.random.default_rng(0).integers(0, 2000, (2, 200), np.int32)
    assert substrings(text, starts, ends) == [text[start:end] for start, end in zip(starts, ends, strict=True)]


def test_untracked_objects_are_freed_with_their_last_reference():
    class Slotted:
        __slots__ = ("__weakref__",)

    made = untracked(Slotted, 3)
    references = list(map(weakref.ref, made))
    assert [(type(each), gc.is_tracked(each)) for each in made] == [(Slotted, False)] * 3
    del made[1:]
    assert [reference() for reference in references] == [made[0], None, None]
