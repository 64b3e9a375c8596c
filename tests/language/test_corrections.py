"""`tsheg train --conllu`, on model-written sentences that are corrected as people would correct them."""

import re
from itertools import product

import pytest

from samples import NEWS, ROOT
from tsheg import Annotator
from tsheg.corrections.figures import figures_of
from tsheg.corrections.sentences import Labels, Tag, annotated, corrected_sentences, without_stale_labels
from tsheg.corrections.training import Corrector
from tsheg.errors import SettingsError
from tsheg.gold.conllu import read_conllu
from tsheg_app.commands.models import train
from tsheg_app.formats.annotated import writer

WHO = ["ཁོང་གིས་", "དགེ་རྒན་གྱིས་", "ཁྱེད་རང་གིས་", "བུ་ཆུང་གིས་"]
WHERE = ["ཁྲོམ་ནས་", "ཚོང་ཁང་ནས་", "ལྷ་ས་ནས་"]
*TAUGHT, NEW = [f"{who}{where}ཤིང་ཏོག་དང་ཇ་ཁུ་མང་པོ་ཉོས་སོང་།" for who, where in product(WHO, WHERE)][::2]
ELSEWHERE = "ང་ལ་ཤིང་ཏོག་དང་ཇ་ཁུ་མང་པོ་ཡོད།"


@pytest.fixture(scope="module")
def shipped():
    annotator = Annotator()
    return annotator, {name: annotator.models.arrays(name) for name in annotator.bundle.checksums}


def conllu_of(annotator, texts):
    (batch,) = annotator.batches(texts, profile="modern")
    return b"".join(writer("conllu", False)(["a"] * len(texts), batch)).decode()


@pytest.fixture
def corrected(shipped, tmp_path):
    """Replace a pattern throughout the file and learn. Gives the labels of some new text, by word."""
    annotator, models = shipped

    def learn(pattern, replacement, text=ELSEWHERE):
        edited, edits = re.subn(pattern, replacement, conllu_of(annotator, [*TAUGHT, *NEWS[:2]]))
        assert edits >= len(TAUGHT)
        (tmp_path / "a.conllu").write_text(edited, "utf-8")
        corrector = Corrector(models, annotator.bundle.presets, {"predicates", "arguments", "entities"})
        learned = corrector.learn(corrected_sentences(read_conllu(tmp_path / "a.conllu"), annotator.models))
        labels, news = annotated(corrector.running(learned), [text, other := " ".join(NEWS[2:])], "modern")
        # Other text keeps its words and tags, but for those that were corrected.
        (earlier,) = annotated(annotator.models, [other], "modern")
        kept = [word in news.tags and news.tags[word].xpos == tag.xpos for word, tag in earlier.tags.items()]
        assert sum(kept) > 0.96 * len(kept)
        return labels, {text[start:end]: (start, end) for start, end in labels.words}

    return learn


def test_words_that_are_joined_or_cut_stay_so_through_the_refiner(corrected):
    _, words = corrected(r"\tཤིང་ཏོག་(\t.*\n)", r"\tཤིང་\g<1>9\tཏོག་\1")
    assert {"ཤིང་", "ཏོག་"} <= words.keys()
    _, words = corrected(r"\tཤིང་ཏོག་(\t.*\n).*\tདང་\t.*\n", r"\tཤིང་ཏོག་དང་\1")
    assert "ཤིང་ཏོག་དང་" in words


@pytest.mark.parametrize(("word", "upos", "xpos"), [("ཤིང་ཏོག་", "PROPN", "n.prop"), ("དང་", "CCONJ", "case.ass")])
def test_a_new_upos_beside_a_stale_xpos(corrected, word, upos, xpos):
    labels, words = corrected(rf"(\t{word}\t\S+\t)[A-Z]+", rf"\1{upos}")
    assert labels.tags[words[word]] == Tag(upos, xpos)


def test_a_upos_that_is_given_to_all_words_of_a_tag_reaches_new_words(corrected):
    labels, words = corrected(r"\tADP(\tcase\.)", r"\tPART\1", "ཁོ་ཚོས་ཟས་བཟས།")
    assert labels.tags[words["ས་"]] == Tag("PART", "case.agn")


def test_a_stale_xpos_does_not_undo_a_correction_that_the_bundle_has_already():
    word = (0, 3)
    right, earlier = (Labels([word], {word: Tag("PROPN", xpos)}) for xpos in ("n.count", "n.prop"))
    assert without_stale_labels(right, earlier).tags == {word: Tag("PROPN", "")}


def test_a_lemma(corrected):
    labels, words = corrected(r"(\tཉོས་\t)\S+", r"\1ཉོས", "ངས་ཇ་ཉོས་སོང་།")
    assert labels.values["lemmas"][words["ཉོས་"]] == "ཉོས"


def test_a_predicates_span(corrected):
    labels, _ = corrected(r"(\tཉོས་\t.*\n.*\t)Predicate=I-verbal\|", r"\1", NEW)
    assert [NEW[start:end] for start, end, *_ in labels.sure_spans("predicates")] == ["ཉོས"]


def test_arguments_are_renamed_and_dropped(corrected):
    labels, words = corrected(r"(\tཇ་ཁུ་\t.*Argument=v1:)\w+", r"\1arg3", NEW)
    assert (words["ཉོས་"], words["ཇ་ཁུ་"], "arg3") in labels.links["arguments"]
    labels, words = corrected(r"(\tཇ་ཁུ་\t.*)Argument=v1:\w+", r"\1", NEW)
    assert labels.links["arguments"]
    assert words["ཇ་ཁུ་"] not in [link.target for link in labels.links["arguments"]]


def test_a_word_is_taught_to_be_an_argument_too(corrected):
    labels, words = corrected(
        r"(\tཤིང་ཏོག་(?:\t\S+){7}\t)(Argument=v1:\w+\|)?", r"\1Argument=v1:arg3|", NEW.replace("ལྷ་ས", "ཁྲོམ")
    )
    assert (words["ཉོས་"], words["ཤིང་ཏོག་"], "arg3") in labels.links["arguments"]


def test_a_word_is_taught_to_be_a_name(corrected):
    labels, words = corrected(r"(\tཤིང་ཏོག་(?:\t\S+){7}\t)", r"\1NE=B-ORG|", NEW)
    assert [(NEW[start:end], kind) for start, end, kind, _ in labels.spans["entities"]][-1] == ("ཤིང་ཏོག", "ORG")
    assert labels.tags[words["ཤིང་ཏོག་"]].upos == "PROPN"


def test_the_proper_nouns_of_a_name_are_no_corrections_to_the_tagger(shipped, tmp_path):
    annotator, models = shipped
    written = conllu_of(annotator, [f"རྒྱ་གར་གཞུང་གིས་{where}ཇ་ཉོས་སོང་།" for where in WHERE])
    assert "PROPN\tn.count" in written
    (tmp_path / "a.conllu").write_text(written, "utf-8")
    sentences = corrected_sentences(read_conllu(tmp_path / "a.conllu"), annotator.models)
    learned = Corrector(models, annotator.bundle.presets, {"entities"}).learn(sentences)
    assert (learned["pos-modern"]["weights"] == models["pos-modern"]["weights"]).all()


def test_a_file_with_cuts_alone_teaches_no_tags_and_takes_no_predicates_away(shipped, tmp_path):
    annotator, models = shipped
    bare = re.sub(r"(?m)^(\d+\t\S+)\t.*", r"\1" + "\t_" * 8, conllu_of(annotator, NEWS))
    (tmp_path / "a.conllu").write_text(bare, "utf-8")
    sentences = corrected_sentences(read_conllu(tmp_path / "a.conllu"), annotator.models)
    corrector = Corrector(models, annotator.bundle.presets, set())
    figures = figures_of(corrector.verdicts(corrector.learn(sentences), sentences))
    assert {layer: (own.corrections.count, own.loss) for layer, own in figures.items()} == {"cuts": (0, 0)}


def test_the_command_writes_a_bundle_and_prints_both_figures(tmp_path, capsys):
    start = ROOT / "tests/fixtures/format-1/bundle"
    written = conllu_of(Annotator(start), [f"{who}འགྲོ་གི་འདུག" for who in ("ཁོ་", "ང་", "མོ་", "བུ་", "མི་", "ཁྱི་")])
    (tmp_path / "a.conllu").write_text(re.sub(r"(\tའདུག\t\S+\t)[A-Z]+", r"\1AUX", written), "utf-8")
    train(tmp_path / "out", [tmp_path / "a.conllu"], str(start))
    printed = capsys.readouterr().out
    assert re.search(r"tags +6 +6 +100.0% of 6", printed)
    assert "hold in 100.0% of new text" in printed
    assert "no layer loses more than 0.00 points" in printed
    assert Annotator(tmp_path / "out").annotate("ཇ་འདུག", profile="modern").tokens[-1].upos == "AUX"


@pytest.mark.parametrize("options", [{"start": "shipped"}, {"conllu": ["a"], "soas": ["b"]}])
def test_corrections_are_not_mixed_with_other_gold(tmp_path, options):
    with pytest.raises(SettingsError, match="--conllu"):
        train(tmp_path / "out", **options)
