import numpy as np

from tsheg.learners.chain import untrained
from tsheg.segmenter.features import TEMPLATES, dictionary_of
from tsheg.segmenter.labels import ALLOWED, BEGIN, END, FOLLOWS, LABELS, SINGLE, tokens_of
from tsheg.segmenter.segmenter import Segmenter, shortest_path
from tsheg.text.atoms import atoms_of
from tsheg.text.codepoints import from_strings
from tsheg.text.lexicon import keys_of

BLANK = untrained(TEMPLATES, 4, ALLOWED, FOLLOWS)


def test_the_dictionary_overrules_a_narrow_lead_and_not_a_wide_one():
    def words(lead):
        chain = BLANK._replace(transitions=BLANK.transitions.copy())
        chain.transitions[LABELS, SINGLE] = lead  # the perceptron would begin with a word of one syllable
        text = "ཀ་ཁ་ག"
        texts, labels = from_strings([text]), np.zeros(3, np.uint8)
        atoms, segmenter = atoms_of(texts), Segmenter(chain, dictionary_of([["ཀ་ཁ", "ག"]]), 4.0)
        segmenter.label(texts.codes, atoms, np.array([0]), np.array([3]), labels)
        return [text[start:end] for start, end in zip(*tokens_of(texts.codes, atoms, labels), strict=True)]

    assert words(lead=1) == ["ཀ་ཁ་", "ག"]
    assert words(lead=20)[0] == "ཀ་"


def test_the_shortest_path_may_join_parts_of_two_paths():
    paths = np.array([[BEGIN, END, SINGLE, SINGLE], [SINGLE, SINGLE, BEGIN, END]], np.uint8)
    columns = np.repeat(keys_of("ཀཁགང").astype(np.uint32)[:, None], 2, axis=1)
    dictionary, labels = dictionary_of([["ཀ་ཁ", "ག་ང"]]), np.zeros(4, np.uint8)
    shortest_path(BLANK.transitions, np.zeros((4, 8), np.float32), columns, paths, dictionary, 1.0, labels)
    assert labels.tolist() == [BEGIN, END, BEGIN, END]
