"""What each kind of query finds."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotated import write_build
from tsheg_app.search.corpus import Searchable
from tsheg_app.search.row_groups import QueryError

SKY = ["ནམ་མཁའ", "ནམ་མཁའི", "ནམ་མཁར", "ནམ་མཁས"]
OF_TIBET = ["བོད་ཀྱི", "བོད་ཀྱི", "བོད་ ཀྱི༵"]


@pytest.mark.parametrize(
    ("query", "matches"),
    [
        ("ནམ་མཁའ", SKY),
        (" nam mkha’/", SKY),
        ("བོད་ཀྱི།", OF_TIBET),
        ("\ufeffབོད༌ཀྱི་", OF_TIBET),
        ("བོད ཀྱི", OF_TIBET),
        ("Bod kyi", OF_TIBET),
        ("Nam mkha'", SKY),
        ('"Sngon_po"', ["སྔོན་པོ་"]),
        ("ཁོ", ["ཁོས"]),
        ("ཆོ", []),
        ("མཁའ", ["མཁའ", "མཁའི", "མཁས"]),
        ("འི", ["འི"]),
        ("ཡོ", []),
        ("འདུག་ས", []),
        ("འདུག ས", ["འདུག ས"]),
        ("བཏུངས། ང", ["བཏུངས། ངས"]),
        ("བཏུངས། །ངས་ཆང་མ་བཏུངས། བོད", ["བཏུངས། ངས་ཆང་མ་བཏུངས། བོད"]),
        ("ཡོད། ནམ་མཁའ", []),
        ("COVID བོད", ["COVID བོད"]),
        ("འཐུང། COVID བོདཀྱི", []),
        ("COVID", ["COVID"]),
        ("COV", []),
        ("'; --", []),
        ('[word="ནམ་མཁའ་"]', ["ནམ་མཁའ་", "ནམ་མཁ", "ནམ་མཁ"]),
        ('[word="ནམ་མཁ"]', []),
        ('"covid"', ["COVID"]),
        ('[form="covid"] | [form="ནམ་མཁ"]', ["ནམ་མཁ", "ནམ་མཁ"]),
        ('[form="covid"%c]', ["COVID"]),
        ('[word="ཀྱི༵"]', ["ཀྱི་", "ཀྱི༵་"]),
        ('[word="ཇ|ཆང" & upos!="verb"] [lemma=“འཐུང”]', ["ཇ་བཏུངས", "ཇ་འཐུང"]),
        ('[lemma="བཏུངས"]', ["བཏུངས", "བཏུངས", "འཐུང"]),
        ('[lemma="\'thung|ston"]', ["བཏུངས", "བཏུངས", "འཐུང", "བསྟན"]),
        ('[lemma="ཆོས"]', ["ཆོས་", "ཆོས་"]),
        ('[lemma="(བཏུངས|བསྟན)"]', ["བཏུངས", "བཏུངས", "འཐུང", "བསྟན"]),
        ('[lemma="བ(?:ཏུངས|སྟན)་"]', ["བཏུངས", "བཏུངས", "འཐུང", "བསྟན"]),
        ('[lemma="ཆོས་པ"]', []),
        ('[lemma="སྟོན་པ"]', []),
        ('[word=="."]', []),
        ('[word=="ཇ་"] [word!=="བཏུངས"]', ["ཇ་འཐུང"]),
        (r'[word="སྤ\w+"]', ["སྤྲིན"]),
        (r'[word="ཞི[\w་]+" & word!="[[:alpha:]]+"]', ["ཞིམ་པོ་"]),
        ('[upos="INTJ"]', []),
        ('[word="bod.+"]', ["བོད་ཀྱི་ཇ་", "བོད་ ཀྱིས་"]),
        ('[word="བོད.+"%l]', []),
        ('[xpos="pron.*"] []{1,3} [upos="VERB"] within s;', ["ཁོས་ཇ་བཏུངས", "ངས་ཆང་མ་བཏུངས"]),
        ('<s> [!(upos="NOUN" | upos="PRON" | upos="PROPN")]', ["བོད་ ཀྱིས་"]),
        ('[upos!="PUNCT"] </s>', ["COVID"]),
        ('[negated="true"]', ["མ་བཏུངས"]),
        ('[predicate="linking" | headword="འདུག"]', ["རེད", "འདུག"]),
        ('[entity="place"]', ["བོད་", "ནམ་མཁར་", "ཆོས་"]),
        ('[entity="ORG"] [upos="PUNCT"]', ["བོད་ ཀྱི༵་མཁས་པ།"]),
        ('[entity=".*" & word="ཀྱི"]', ["བོད་ ཀྱི༵་མཁས་པ"]),
        ('[entity="PLACE"]{2}', ["ནམ་མཁར་ཆོས་"]),
        ('[entity="PERSON" | word="ཆང"]', ["ཆང་", "ནམ་མཁ"]),
        ('[word="ཀྱི" & entity!="ORG"]', ["ཀྱི་"]),
        ('[role="arg1"]', ["ཁོ", "ང"]),
        ('[arg2="ཇ" & arg1=".+"]', ["བཏུངས"]),
    ],
)
def test_a_query_finds(written, query, matches):
    found = written.search(query)
    assert ([line.match for line in found.lines], found.total) == (matches, len(matches))


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ('[upos="NOUN"▶', "expected ]"),
        ("[upos=▶NOUN]", "expected a value in quotes"),
        ('[upos=▶"NOUN]', "never closed"),
        ('[] [▶lema="ཇ"]', "Try lemma"),
        ('[word="▶(ཇ"]', "not a regular expression"),
        ('[word="▶a)|(b"]', "not a regular expression"),
        ('[upos="▶NOUNS"]', "Its values are ADJ, ADP,"),
        ('[upos!="▶VERB|NOUNS"]', "no upos is NOUNS"),
        ('[xpos="▶v.past"]', "Its values are adj.x, adp.x,"),
        ('[role="▶object"]', "Its values are arg1, arg2, arg3,"),
        ('[negated="▶yes"]', "true, false"),
        (r'[word="▶\bཇ"]', "ASCII"),
        ("[]▶{3,1}", "smaller number"),
        ("[]▶{x}", "a repeat"),
        ("[]▶{999999}", "repeats too much"),
        ("▶[]?", "optional"),
        ("▶" + "(" * 200 + "[]" + ")?" * 200 + "[]", "nested"),
        ("བོད▶*", "belongs in a token pattern"),
        ("▶།", "nothing to search for"),
    ],
)
def test_a_bad_query_is_an_error_that_points_at_the_place(written, query, cause):
    with pytest.raises(QueryError, match=re.escape(cause)) as raised:
        written.count(query.replace("▶", ""))
    assert str(raised.value).endswith(query[: query.index("▶") + 31])


def test_a_quotation_is_found_where_row_groups_meet_and_among_repeats(tmp_path):
    sentences = [f"ཀ་{number}_ ཡིན །" for number in range(130)]
    corpus = Searchable(write_build(tmp_path, [[{"sentences": sentences}, {"sentences": sentences[5::-5]}]]))
    assert [line.sentence for line in corpus.lines("ཡིན། །ཀ")] == [*range(129), 0]
    assert corpus.frequencies("ཡིན། །ཀ")["count"].to_pylist() == [1] * 130
    assert corpus.search("ཡིན། །ཀ", sort="right").total == 130


def test_a_syllable_is_not_put_together_from_two_sentences(tmp_path):
    corpus = Searchable(write_build(tmp_path, [[{"sentences": ["ང །_ འདུག", "ས་ ཡོད"]}]]))
    assert [corpus.count(query) for query in ("ང། འདུག ས", "ང། འདུགས")] == [1, 0]


def test_a_word_that_is_often_cut_from_its_affix_gets_a_hint_beside_its_matches(tmp_path):
    corpus = Searchable(write_build(tmp_path, [[{"sentences": ["ཕྱིར་ ཕྱི ར་ ཕྱི ར་ ཆོས་ ཆོས་པ"]}]]))
    cut, whole = corpus.search('[word="ཕྱིར"]'), corpus.search('[word="ཆོས"]')
    assert (cut.total, cut.notes[0].partition(" which")[0], whole.notes) == (1, "3 matches of the plain query ཕྱིར,", [])


def test_a_word_with_a_suffix_stands_for_a_verb_only_if_the_corpus_uses_it_so(tmp_path):
    sentences = ["ལོ་/NOUN ལོ་/NOUN ལོ་མ/VERB/ལོ", "བྱས་པ་/VERB/བྱེད བྱེད/VERB"]
    corpus = Searchable(write_build(tmp_path, [[{"sentences": sentences}]]))
    assert [corpus.count(f'[lemma="{word}"]') for word in ("ལོ་མ", "བྱས་པ")] == [0, 2]


@pytest.mark.parametrize(
    ("query", "note"),
    [
        ('[word="ཁོས"]', "1 match of the plain query ཁོས,"),
        ('[word="ཁོས"] [upos="NOUN"]', "1 match of the plain query ཁོས,"),
        ('"ནམ" "མཁའ"', "4 matches of the plain query ནམ་མཁའ,"),
        ('[word="ཇ"] [upos="PRON"]', None),
    ],
)
def test_a_word_that_is_cut_otherwise_gets_a_hint(written, query, note):
    found = written.search(query)
    assert (found.total, [each[: len(note or "")] for each in found.notes]) == (0, [note] if note else [])


@pytest.fixture(scope="module")
def random_tags(tmp_path_factory):
    chance = random.Random(0)
    sentences = ["".join(chance.choices("ABC", k=chance.randint(1, 9))) for _ in range(100)]
    notation = [" ".join(f"{tag}/{tag}" for tag in sentence) for sentence in sentences]
    return sentences, Searchable(write_build(tmp_path_factory.mktemp("tags"), [[{"sentences": notation}]]))


_repeats = st.sampled_from(["", "", "?", "*", "+", "{2}", "{1,2}", "{2,}"])
_tokens = st.tuples(st.sampled_from("ABC."), _repeats).map("".join)
_runs = st.lists(_tokens, min_size=1, max_size=2).map("".join)
_groups = st.builds(
    lambda runs, repeat: f"({'|'.join(runs)}){repeat}", st.lists(_runs, min_size=1, max_size=2), _repeats
)


@settings(max_examples=80)
@given(_runs, _groups, st.just("") | _runs)
def test_a_pattern_matches_as_a_regular_expression_over_tags_would(random_tags, before, group, after):
    (sentences, corpus), pattern, expected = random_tags, before + group + after, []
    query = re.sub("[ABC]", r'[upos="\g<0>"]', pattern).replace(".", "[]")
    try:
        lines = list(corpus.lines(query, with_repeats=True))
    except QueryError as error:
        assert re.fullmatch(pattern, "") or "too much" in error.cause  # noqa: PT017
        return
    for index, tags in enumerate(sentences):
        reached = 0
        for start in range(len(tags)):
            ends = (end for end in range(start + 1, len(tags) + 1) if re.fullmatch(pattern, tags[start:end]))
            if (end := next(ends, 0)) > reached:
                expected.append((index, tags[start : (reached := end)]))
    assert [(line.sentence, line.match) for line in lines] == expected
