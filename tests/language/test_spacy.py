import spacy
from hypothesis import given

import tsheg
from samples import NEWS, rough_text

NLP = spacy.blank("xx", config={"nlp": {"tokenizer": {"@tokenizers": "tsheg.Tokenizer.v1"}}})
NLP.add_pipe("tsheg_tagger")


def test_a_saved_pipeline_annotates_as_the_library_does(tmp_path):
    NLP.to_disk(tmp_path / "nlp")
    doc, own = spacy.load(tmp_path / "nlp")(NEWS[1]), tsheg.annotate(NEWS[1])
    assert [(t.text, t.pos_, t.tag_, t.lemma_) for t in doc] == [(t.text, t.upos, t.xpos, t.lemma) for t in own.tokens]
    assert [sentence.text for sentence in doc.sents] == [sentence.text for sentence in own.sentences]
    assert [(span.start_char, span.label_) for span in doc.spans["predicates"]] == [
        (p.start, p.kind) for s in own.sentences for p in s.predicates
    ]


@given(rough_text)
def test_no_character_is_lost(text):
    assert NLP(text).text == text
