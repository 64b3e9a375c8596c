import gc
import pickle
from dataclasses import asdict, replace

import pyarrow as pa
import pytest
from hypothesis import example, given

import tsheg
from samples import NEWS, TALE, rough_text
from tsheg.rows import sentence_of


@pytest.mark.parametrize("options", [{}, {"skip": ["lemmas"]}, {"keep_affixes": True}, {"pretokenized": True}])
def test_the_table_and_the_objects_say_the_same(options):
    texts = [NEWS[0], " " * 1_000_000, TALE, "ཁོ གཤེགསོ །", NEWS[1]]  # the spaces fill a batch
    rows = tsheg.annotate_table(pa.array(texts), **options).to_pylist()
    for number, document in enumerate(tsheg.annotate_many(texts, **options)):
        own = [row for row in rows if row["document"] == number]
        assert document.sentences == [sentence_of(texts[number], row) for row in own]
        assert [token.text for token in document.tokens] == [token for row in own for token in row["tokens"]]
    assert rows[-1]["document"] == 4
    assert tsheg.annotate_table([]).schema == tsheg.annotate_table([""], tag=False).schema


def test_a_document_that_was_not_yet_read_pickles_without_its_batch():
    small, _ = tsheg.annotate_many(["ནམ་མཁའི་ཕྱིན།", TALE * 20])
    pickled = pickle.dumps(small)
    assert len(pickled) < 2000
    assert asdict(pickle.loads(pickled)) == asdict(tsheg.annotate(small.text))
    assert pickle.loads(pickled).tokens[0].key == "ནམ་མཁའ"
    assert not hasattr(small, "words")


def test_a_tokens_key_has_what_an_affix_or_a_fused_particle_hid():
    tokens = tsheg.annotate("༧གོང་ས་ནམ་མཁའི་གཤེགསོ། ། CNN", profile="classical").tokens
    assert [token.key for token in tokens] == "གོང་ས ནམ་མཁའ འི གཤེགས སོ ། ། cnn".split()
    assert replace(tokens[0], text="མྱི་").key == "མི"


@given(rough_text)
@example(" ".join(NEWS))
@example(TALE)
def test_words_are_the_documents_tokens(text):
    assert tsheg.words(text) == [token.text for token in tsheg.annotate(text, tag=False).tokens]


def test_the_end_of_a_very_long_document_is_annotated_like_its_start():
    pair = "མྱི་གཤེགསོ། །རྒྱལ་པོས་ཆོས་གསུངས་སོ། །\n"
    sentences = tsheg.annotate(pair * 4000, keep_affixes=True).sentences
    assert len(sentences) == 8000

    def described(sentence):
        tokens = [(token.text, token.xpos) for token in sentence.tokens]
        return tokens, sentence.arguments, [(each.end - sentence.start, each.head) for each in sentence.predicates]

    assert list(map(described, sentences[2:-2])) == list(map(described, sentences[2:4])) * 3998


def test_a_null_in_an_arrow_column_has_no_sentences():
    assert tsheg.annotate_table(pa.array(["ང་།", None, "ཇ།"]))["document"].to_pylist() == [0, 2]


def test_a_documents_tokens_are_those_of_its_sentences():
    document = tsheg.annotate("ཇ་འདུག ང་ཡིན།")
    last = document.tokens[-1]
    del document.sentences[0]
    assert len(document.tokens) == 3
    assert document.tokens[-1] is last


@pytest.mark.parametrize("switch", [gc.disable, gc.enable])
def test_reading_tokens_leaves_the_collector_as_it_was(switch):
    switch()
    assert tsheg.annotate("ང་ཡིན།").tokens
    was_collecting = gc.isenabled()
    gc.enable()
    assert was_collecting == (switch is gc.enable)


@pytest.mark.parametrize(
    ("text", "message"),
    [(None, "is None, not a str"), ("ཇ".encode(), "of type bytes.*Decode"), ("ཇ་\udcff", r"U\+DCFF, at offset 2")],
)
def test_what_is_no_text_gets_a_clear_error(text, message):
    of_one = ("annotate", "words", "sentences", "shad_units", "syllables", "search_key", "normalize")
    for name in of_one:
        with pytest.raises(tsheg.TshegError, match=message):
            getattr(tsheg, name)(text)
    for of_several in (tsheg.annotate_many, tsheg.annotate_table):
        with pytest.raises(tsheg.TshegError, match=f"text 1 .*{message}"):
            list(of_several(["ཇ", text]))
    with pytest.raises(tsheg.TshegError, match=f"a listed word .*{message}"):
        tsheg.Annotator(words=[text])
