"""A floor under the shipped bundle's accuracy, on a small model-written and model-labelled sample.

It is there to catch a broken model or kernel. The floors lie well under today's scores, so that new models have room.
"""

import re

import pytest

from tsheg import Annotator
from tsheg.evaluation import headline
from tsheg.gold.documents import GoldDocument, LabelledSpan, LabelledWord, Link

# A word is form/UPOS, then =lemma for a verb. A predicate is in brackets, and :role links a word to the next verb.
MODERN = """
ང/PRON:arg1 ས་/ADP དེ་རིང་/ADV དེབ་/NOUN:arg2 གསར་པ་/ADJ ཞིག་/DET [ཉོས་/VERB=ཉོ པ་/ ཡིན/] །
དགེ་རྒན་/NOUN:arg1 གྱིས་/ADP སློབ་མ་/NOUN:arg3 རྣམས་/DET ལ་/ADP ལོ་རྒྱུས་/NOUN:arg2 [བཤད་/VERB=འཆད སོང་/VERB] །
ཁོང་/PRON:arg1 ནི་/PART སྨན་པ་/NOUN:arg2 ཡག་པོ་/ADJ ཞིག་/DET [རེད/VERB] །
གཞུང་/NOUN:arg1 གིས་/ADP གྲོང་གསེབ་/NOUN ཏུ་/ADP སློབ་གྲྭ་/NOUN:arg2 གསུམ་/NUM [བཙུགས་/VERB=འཛུགས ཡོད/VERB] །
ཨ་མ/NOUN:arg1 ས་/ADP ཁ་ལག་/NOUN:arg2 ཞིམ་པོ་/ADJ [བཟོས་/VERB=བཟོ སོང་/VERB] །
འབྲོག་པ/NOUN:arg1 ས་/ADP གཡག་/NOUN དང་/ADP ལུག་/NOUN:arg2 མང་པོ་/ADJ [བཙོངས་/VERB=འཚོང འདུག/VERB]
ཁྱེད་རང་/PRON:arg1 གིས་/ADP གསར་འགྱུར་/NOUN:arg2 འདི་/DET [མཐོང་/VERB=མཐོང སོང་/VERB] །
ཉེན་རྟོག་པ/NOUN:arg1 ས་/ADP མི་/NOUN:arg2 གཉིས་/NUM [བཟུང་/VERB=འཛིན འདུག/VERB]
རྩོམ་པ་པོ/NOUN:arg1 ས་/ADP རིག་གཞུང་/NOUN གི་/ADP སྐོར་/NOUN ལ་/ADP རྩོམ་ཡིག་/NOUN:arg2 ཅིག་/DET [བྲིས་/VERB=འབྲི ཡོད/VERB] །
ང/PRON:arg1 ས་/ADP སྐད་ཆ་/NOUN:arg2 དེ་/DET [མ་/PART གོ/VERB=གོ] །
ཞིང་པ/NOUN:arg1 ས་/ADP ཆུ་/NOUN:arg2 གཙང་མ་/ADJ [འཐུང་/VERB=འཐུང གི་/ འདུག/VERB]
ཚོགས་འདུ/NOUN འི་/ADP ཐོག་/NOUN འཐུས་མི/NOUN:arg1 ས་/ADP བསམ་འཆར་/NOUN:arg2 ལྔ་/NUM [བཏོན་/VERB=འདོན འདུག/VERB]
"""
CLASSICAL = """
རྒྱལ་པོ/NOUN:arg1 ས་/ADP བློན་པོ་/NOUN:arg3 ལ་/ADP ནོར་བུ་/NOUN:arg2 ཞིག་/DET [བྱིན་/VERB=སྦྱིན ནོ/PART] །
དགེ་སློང་/NOUN:arg1 དེ/DET ས་/ADP ཆོས་/NOUN:arg2 [བསྟན་/VERB=སྟོན ཏོ/PART] །
བྲམ་ཟེ/NOUN:arg1 ས་/ADP ནགས་/NOUN ཀྱི་/ADP ནང་/NOUN དུ་/ADP སེང་གེ་/NOUN:arg2 གཉིས་/NUM [མཐོང་/VERB=མཐོང ངོ་/PART] །
བདག་/PRON:arg1 གིས་/ADP བླ་མ/NOUN འི་/ADP གསུང་/NOUN:arg2 [མ་/PART ཐོས་/VERB=ཐོས སོ/PART] །
ཚོང་པ་/NOUN:arg1 རྣམས་/DET ཀྱིས་/ADP གསེར་/NOUN:arg2 མང་པོ་/ADJ [རྙེད་/VERB=རྙེད དོ/PART] །
བུ་མོ/NOUN:arg1 ས་/ADP སངས་རྒྱས་/NOUN:arg3 ལ་/ADP མེ་ཏོག་/NOUN:arg2 [ཕུལ་/VERB=འབུལ ལོ/PART] །
རྔོན་པ/NOUN:arg1 ས་/ADP རི་དྭགས་/NOUN:arg2 གསུམ་/NUM [བསད་/VERB=གསོད དོ/PART] །
ཁྱོད་/PRON:arg1 ཀྱིས་/ADP ཟས་/NOUN:arg2 འདི་/DET [ཟོས་/VERB=ཟ སོ/PART] །
སློབ་དཔོན་/NOUN:arg1 གྱིས་/ADP ལྷ་ཁང་/NOUN:arg2 ཆེན་པོ་/ADJ ཞིག་/DET [བཞེངས་/VERB=བཞེང སོ/PART] །
ལྷ་/NOUN:arg1 རྣམས་/DET ཀྱིས་/ADP ཚིག་/NOUN:arg2 དེ་/DET [ཤེས་/VERB=ཤེས སོ/PART] །
"""
WORD = re.compile(r"(\[?)([^/\s]+)(?:/([A-Z]*)(?:=([^\s\]]+))?(?::(\w+))?(\]?))?")
FLOORS = {
    ("words_neutral", "f"): 90,
    ("labelled_words_with_upos", "r"): 85,
    ("verb_lemmas", "r"): 75,
    ("predicates", "f"): 70,
    ("arguments", "f"): 65,
}


def gold_of(sample):
    gold = GoldDocument("sample", "", spans={"predicates": []}, links={"arguments": []})
    for line in sample.strip().splitlines():
        heads = []
        for opens, form, upos, lemma, role, closes in WORD.findall(line):
            word = len(gold.text), len(gold.text) + len(form)
            gold.text += form
            gold.words.append(word)
            gold.tagged += [LabelledWord(*word, upos, lemma or None)] if upos else []
            heads += [(word, role)] if role else []
            if opens:
                start = word[0]
            if upos == "VERB":
                gold.links["arguments"] += [Link(word, head, role) for head, role in heads]
                heads = []
            if closes:
                gold.spans["predicates"].append(LabelledSpan(start, word[1]))
        gold.text += "\n"
    return gold


@pytest.mark.parametrize(
    ("profile", "sample"), [("modern", MODERN), ("classical", CLASSICAL)], ids=lambda each: each[:9]
)
def test_the_shipped_bundle_stays_above_its_floors(profile, sample):
    scores = headline(Annotator(), [gold_of(sample)], profile=profile)
    found = {(measure, figure): scores[measure][figure] for measure, figure in FLOORS}
    assert {measure: score for measure, score in found.items() if score < FLOORS[measure]} == {}
