"""What holds for any refiner."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from refiners import COMPACT, MODELS, TEXTS, random_paper_arrays
from samples import rough_text, squeezed
from tsheg.layers import REFINE, layers_of
from tsheg.layers.refiner.model import refine_sentences
from tsheg.layers.refiner.paper.network import PaperRefiner
from tsheg.profiles import NAMES

REFINERS = {"compact": COMPACT, "paper": PaperRefiner(random_paper_arrays())}
close_calls = st.lists(st.sampled_from([*"ཀཁགངཅཆཇཉཏཐདནཔཕབམ", "པར", "མིས", "༧", "།"]), min_size=8).map("་".join)


def refined(texts, refiner):
    sentences = MODELS.segment(pa.array(texts, pa.string()), "modern")
    words = [[] for _ in texts]
    for row in refine_sentences(sentences, lambda profile: refiner).to_pylist():
        spans = zip(row["token_starts"], row["token_ends"], strict=True)
        words[row["document"]] += [texts[row["document"]][start:end] for start, end in spans]
    return words


class WholeUnits:
    """Makes one token of each unit, in batches of at most `room`."""

    def __init__(self, gate=np.inf, room=np.inf):
        self.gate, self.room = gate, room

    def refine(self, units):
        if len(units.texts.bounds) - 1 > self.room:
            raise MemoryError
        return units.texts.bounds[:-1], units.texts.bounds[1:]


@pytest.mark.parametrize("preset", REFINERS)
@given(texts=st.lists(rough_text | st.sampled_from(TEXTS), max_size=4))
def test_nothing_is_lost_and_the_batch_does_not_matter(preset, texts):
    together = refined(texts, REFINERS[preset])
    assert [squeezed("".join(words)) for words in together] == list(map(squeezed, texts))
    assert all(
        word == word.strip() and " " not in word.replace(" \n", "").replace("\n ", "") for w in together for word in w
    )
    assert together == [refined([text], REFINERS[preset])[0] for text in texts]


@given(texts=st.lists(rough_text | st.sampled_from(TEXTS) | close_calls, max_size=4), profile=st.sampled_from(NAMES))
def test_refining_while_segmenting_gives_the_words_of_the_layer(texts, profile):
    documents = pa.array(texts, pa.string())
    later = MODELS.annotate(MODELS.segment(documents, profile), layers_of(REFINE))
    assert MODELS.segment(documents, profile, refine=True).to_pylist() == later.to_pylist()


@pytest.mark.parametrize("preset", REFINERS)
def test_a_sentence_of_any_length(preset):
    text = "དེ་ནི་བོད་ཀྱི་སྐད་ཡིག་" * 3000
    assert "".join(refined([text], REFINERS[preset])[0]) == text


def test_only_unsure_units_are_refined():
    text = "ཇ་དང་། ཀ་ཁ་ག་ང་ཅ་ཆ།"
    (sure, unsure), *_ = MODELS.segment(pa.array([text]), "modern")["unit_margins"].to_pylist()
    assert unsure < sure
    assert refined([text], WholeUnits(gate=sure)) == [["ཇ་", "དང་", "།", "ཀ་ཁ་ག་ང་ཅ་ཆ།"]]


def test_a_batch_that_runs_out_of_memory_loses_and_repeats_nothing():
    assert refined(TEXTS, WholeUnits(room=3)) == refined(TEXTS, WholeUnits())
    with pytest.raises(MemoryError):
        refined(TEXTS, WholeUnits(room=0))
