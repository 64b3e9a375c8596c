"""Closed classes of syllables that the text rules consult."""

from tsheg.text.lexicon import lexicon_of

(
    AUXILIARY, CONNECTIVE, NEGATION, IMPERATIVE, QUESTION, QUOTATIVE, BOUND, HONOURED, BEFORE_NUMBER,
    AFTER_NUMBER, TIBETAN_ONLY, DZONGKHA_ONLY, GENITIVE_SUFFIX,
) = (1 << bit for bit in range(13))  # fmt: skip

_CASE = "གི ཀྱི གྱི ཡི གིས ཀྱིས གྱིས ཡིས ལ ན སུ ཏུ དུ རུ ནས ལས དང"

_SYLLABLES = {
    # Finite wherever they stand last, even inside what looks like a compound.
    AUXILIARY: "ཡིན རེད མིན ཡོད འདུག མཆིས གདའ སོང བྱུང དགོས ཐུབ ཤོག ཤག ཟེར སྙམ",
    # They lead on to another clause, though some are spelt like verbs.
    CONNECTIVE: f"{_CASE} ནི ཏེ སྟེ དེ ཅིང ཞིང ཤིང ཀྱང ཡང མོད རུང ཟད སྟབས སྐབས དུས ཚེ རྗེས བཞིན ལྟར ཕྱིར ཆེད "
    "བརྟེན བརྒྱུད གཏོགས བསྟུན ཐོག འོག སོགས བཅས བར",
    NEGATION: "མ མི",
    IMPERATIVE: "ཅིག ཞིག ཤིག",
    QUESTION: "གམ ངམ དམ ནམ བམ མམ རམ ལམ སམ ཏམ",
    QUOTATIVE: "ཞེས ཅེས ཞེའོ ཅེའོ",
    # They lean on what precedes them, so within a paragraph they start no sentence.
    BOUND: "གི ཀྱི གྱི གིས ཀྱིས གྱིས ཞེ ཅེ ཟེར སྙམ",
    # First syllables of the titles that most often take the honorific ༧.
    HONOURED: "གོང རྒྱལ སྐྱབས པཎ སྐུ སྐུའི དཔལ ཏཱ ཀུན མགོན བླ རྗེ ཡོངས ཞབས ཀརྨ ཡབ",
    BEFORE_NUMBER: "ཟླ ཚེས ལོ ཉིན ཚོད སྐར ཐེངས ཨང གྲངས ངོས ཁྲི ཕྱུར སྒོར མི རྒྱ ལེ ཆ",
    AFTER_NUMBER: f"{_CASE} པ བ པའི བའི པར བར པས པོ ཚེས ཉིན ཙམ ལྷག བཅས ཡས ཡོད ཡིན རེད ཟིན རིང ནང སྟེང ཐོག དེ",
    # A noun's suffix with the genitive. Gold data leaves a few set phrases uncut; here all are cut alike.
    GENITIVE_SUFFIX: "པའི བའི པོའི བོའི མའི མོའི",
    # Grammar words of one language that the other seldom uses.
    TIBETAN_ONLY: "ལ ནས དུ ཡིན རེད བྱས བྱེད ཞིག རྣམས ཚོ ཚོས ཞེས",
    DZONGKHA_ONLY: "ལུ ཨིན ཨིནམ ཚུ སྦེ ཡོདཔ མེདཔ ནུག འགྱོ བཟུམ འབདཝ དགོཔ འདྲཝ རྐྱབ སླབ",
}

GRAMMAR = lexicon_of({flag: syllables.split() for flag, syllables in _SYLLABLES.items()})
