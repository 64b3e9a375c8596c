import io
from collections import Counter
from contextlib import suppress

from hypothesis import example, given
from hypothesis import strategies as st
from subword_nmt.learn_bpe import learn_bpe

from samples import NEWS, TALE
from tsheg_pipelines.learn.bpe import merges_for

# Few letters and small counts make ties, and runs of one letter.
WORDS = st.text("ཀཀཀིa\U000f0000", min_size=1, max_size=12)


@given(st.dictionaries(WORDS, st.integers(1, 4) | st.integers(1, 10**10), max_size=30))
@example(Counter(" ".join([*NEWS, TALE]).split()))
@example({})
def test_merges_are_those_of_subword_nmt(counts):
    codes = io.StringIO()
    with suppress(ValueError):  # its way of saying that no word has two letters
        learn_bpe([f"{word} {count}" for word, count in counts.items()], codes, 5000, is_dict=True)
    assert [" ".join(pair) for pair in merges_for(counts)] == codes.getvalue().split("\n")[1:-1]
