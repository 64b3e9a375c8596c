"""A tokenizer for Hugging Face whose pieces are the corpus's words, and then syllables, letter stacks and bytes.

It is a Unigram model, which picks the likeliest way to spell a text in pieces. So it needs only the words' counts.
"""

import json
import math
import re
import string
from collections import Counter
from collections.abc import Mapping
from itertools import islice

from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers

from tsheg_pipelines.learn.bpe import learn_bpe
from tsheg_pipelines.learn.files import LearnerInput, word_counts

_SPECIAL = {"unk_token": "<unk>", "pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>"}
_RESERVED = [*_SPECIAL.values(), *(f"<0x{byte:02X}>" for byte in range(256))]
_CONFIG = {"tokenizer_class": "PreTrainedTokenizerFast", "clean_up_tokenization_spaces": False}
_CONFIG |= {"split_special_tokens": True, **_SPECIAL}  # a text that spells one of them stays text
_GAPS = ["་", "།", " ", "། ", "། །", " །", "\n", "།\n"]
_SIGNS = [*string.printable[:95], *"༠༡༢༣༤༥༦༧༨༩ༀ༄༅༈༎༑༔༸༼༽“”‘’《》"]
_PLAIN_STACKS = [chr(letter) + vowel for letter in range(0x0F40, 0x0F69) for vowel in ("", *"ིེོུ")]

_STACK = re.compile("[ཀ-ཬ][\u0f71-\u0f84\u0f8d-\u0fbc]*")
_SYLLABLE = re.compile("[^་]+་?")
_TIBETAN_WORD = re.compile("[ཀ-ཬ].*")
# The share of a word's uses that have no tsheg, since an affix or a shad follows. The first that matches applies.
_BARE_SHARES = [
    (re.compile("(?:.*་)?[པབམ]ོ?"), 0.45),
    (re.compile(".*[\u0f71-\u0fbc]|(?:.*་)?[ཀ-ཬ]|.*འ"), 0.2),
    (re.compile(".*"), 0.1),
]
_AS_A_PART = 0.02  # of a word's count, which each of its syllables gets, to spell other words with
# Counts alone favour long words, which are often phrases that were left whole only now and then.
_PIECE_BONUS, _LONG_WORD_COST = 0.5, 1.5


def learn_pieces(given: LearnerInput) -> str | None:
    """Write the BPE codes and the tokenizer. Return a note if the corpus was too small."""
    note = learn_bpe(given)
    if (given.models / "bpe.codes").exists():
        tokenizer = tokenizer_for(word_counts(given.vocabulary), given.settings.tokenizer_pieces)
        tokenizer.save(str(given.models / "tokenizer.json"), pretty=False)
        (given.models / "tokenizer_config.json").write_text(json.dumps(_CONFIG, indent=2) + "\n")
    return note


def tokenizer_for(words: Mapping[str, int], size: int) -> Tokenizer:
    """`words` are search keys with their counts, the commonest first."""
    counts = _piece_counts(dict(islice(words.items(), 2 * size)))
    total = counts.total()
    counts.update(dict.fromkeys(_GAPS, total // 100 + 1))
    pieces = dict.fromkeys([*_GAPS, *_SIGNS, *_PLAIN_STACKS, *(piece for piece, _ in counts.most_common())])
    scored = [(piece, _score(piece, (counts[piece] + 0.5) / total)) for piece in islice(pieces, size - len(_RESERVED))]
    tokenizer = Tokenizer(models.Unigram([*((name, 0.0) for name in _RESERVED), *scored], 0, byte_fallback=True))
    # No piece runs into the next clause. And "<" stands alone, so that no text is taken for a reserved piece.
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(r"<|[^<།]+(?:། །|།\s?)?"), "isolated")
    tokenizer.decoder = decoders.Sequence([decoders.ByteFallback(), decoders.Fuse()])
    return tokenizer


def _piece_counts(words: Mapping[str, int]) -> Counter[str]:
    """In hundredths. Every piece starts with a whole stack, so only bytes can cut one."""
    counts = Counter[str]()
    for word, uses in words.items():
        if not _TIBETAN_WORD.fullmatch(word):
            counts[word] += 100 * uses * word.isalnum()
            continue
        bare = round(100 * uses * next(share for pattern, share in _BARE_SHARES if pattern.fullmatch(word)))
        counts[f"{word}་"] += 100 * uses - bare
        counts[word] += bare
        if word.endswith("འ") and len(word) > 1:  # an affix hides it
            counts[word[:-1]] += bare
        for syllable in filter(_TIBETAN_WORD.fullmatch, _SYLLABLE.findall(f"{word}་")):
            counts[syllable] += round(100 * uses * _AS_A_PART)
        for stack in _STACK.findall(word):
            counts[stack] = max(counts[stack], 300)
    return +counts


def _score(piece: str, share: float) -> float:
    return math.log(share) + _PIECE_BONUS - _LONG_WORD_COST * max(len(_SYLLABLE.findall(piece)) - 2, 0)
