"""The headline measures, on made-up output whose figures can be counted by eye."""

from types import SimpleNamespace

from tsheg import Argument, Document, Predicate, Sentence, Token
from tsheg.evaluation import headline
from tsheg.gold.documents import GoldDocument, LabelledSpan, LabelledWord, Link

TEXT = "ཁོས་ལྷ་ས་མི་ཤེས། ཕྱིན།"
HE, AGENT, LHASA, NOT, KNOW, SHAD, WENT = (0, 2), (2, 4), (4, 9), (9, 12), (12, 15), (15, 16), (17, 21)


def scores(gold, words, predicates=(), arguments=()):
    tokens = [Token(TEXT[start:end], start, end, *labels) for (start, end), *labels in words]
    found = [Predicate(*span, "verbal", 0, "", False, False, []) for span in predicates]
    document = Document(TEXT, "bod", "modern", [Sentence(TEXT, 0, len(TEXT), tokens, found, list(arguments))])
    return headline(SimpleNamespace(annotate_many=lambda texts, **options: [document]), [gold])


def test_words_count_by_their_letters_and_neutral_ones_forgive_a_convention():
    gold = GoldDocument("a", TEXT, [HE, AGENT, (4, 8), NOT, KNOW, SHAD, WENT])
    found = scores(gold, [((0, 4),), (LHASA,), ((9, 15),), (SHAD,), (WENT,)])
    assert found == {
        "words": {"p": 50, "r": 33.33, "f": 40, "gold": 6},
        "words_neutral": {"p": 100, "r": 100, "f": 100, "gold": 7},
    }


def test_only_labelled_words_are_judged():
    labels = [(*HE, "PRON"), (*LHASA, "PROPN"), (*KNOW, "AUX", "ཤེས"), (*SHAD, "PUNCT"), (*WENT, "VERB", "འགྲོ")]
    gold = GoldDocument("a", TEXT, tagged=[LabelledWord(*label) for label in labels])
    words = [((0, 4), "PROPN"), (LHASA, "PROPN"), (KNOW, "VERB", None, "ཤེས"), (WENT, "PROPN", None, "ཕྱིན")]
    assert scores(gold, words) == {
        "labelled_words": {"r": 75, "gold": 4},
        "labelled_words_with_upos": {"r": 50, "gold": 4},
        "labelled_words_with_class": {"r": 50, "gold": 4},
        "names": {"p": 50, "r": 100, "f": 66.67, "gold": 1},
        "verb_lemmas": {"r": 50, "gold": 2},
    }


def test_predicates_are_exact_and_arguments_overlap():
    links = [Link(KNOW, HE, "arg1"), Link(KNOW, LHASA, "arg2")]
    spans = [LabelledSpan(9, 15), LabelledSpan(*WENT, is_unsure=True)]
    gold = GoldDocument("a", TEXT, spans={"predicates": spans}, links={"arguments": links})
    words = [((0, 4),), ((4, 7),), ((7, 9),), ((9, 15),)]
    arguments = [Argument(3, 0, "arg2"), Argument(3, 1, "arg2"), Argument(3, 2, "arg2")]
    found = scores(gold, words, [HE, (9, 15), WENT], arguments)
    assert (found["predicates"]["p"], found["clause_final_predicates"]["p"]) == (50, 100)
    assert found["arguments"] == {"p": 33.33, "r": 50, "f": 40, "gold": 2}
