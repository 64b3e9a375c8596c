"""The SOAS tags as Universal Dependencies parts of speech."""

NUMBER, FOREIGN_WORD, PUNCTUATION = "num.card", "dunno", "punc"  # SOAS tags given by rule

# The longest prefix that matches decides.
_BY_PREFIX = {
    "adj": "ADJ",
    "adv": "ADV",
    "case": "ADP",
    "cl": "PART",
    "cv": "SCONJ",
    "cv.fin": "PART",
    "cv.imp": "PART",
    "cv.ques": "PART",
    "d": "DET",
    "interj": "INTJ",
    "n": "NOUN",
    "n.prop": "PROPN",
    "n.v": "VERB",  # verbal nouns keep their arguments, so UD counts them as verbs
    "n.v.aux": "AUX",
    "n.v.cop": "AUX",
    "neg": "PART",
    "num": "NUM",
    "num.ord": "ADJ",
    "p": "PRON",
    "punc": "PUNCT",
    "v": "VERB",
    "v.aux": "AUX",
    "v.cop": "AUX",
}


def upos_of(xpos: str) -> str:
    while xpos and xpos not in _BY_PREFIX:
        xpos = xpos.rpartition(".")[0]
    return _BY_PREFIX.get(xpos, "X")
