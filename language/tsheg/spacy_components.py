"""A spaCy tokenizer and tagger. spaCy finds them by entry point, as `tsheg.Tokenizer.v1` and `tsheg_tagger`."""

import gc
import re
from collections.abc import Callable, Iterable
from itertools import pairwise, repeat
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
from spacy.attrs import IS_ALPHA, IS_STOP, LIKE_NUM, NORM
from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup, Token
from spacy.util import DummyTokenizer
from spacy.vocab import Vocab

from tsheg.annotator import Annotator
from tsheg.columns import links_in, spans_in, values_in
from tsheg.compiled import Array
from tsheg.layers import LINKS, SPANS, TOKEN_VALUES
from tsheg.objects import substrings
from tsheg.segmenter.tokens import Tokens, tokens_in
from tsheg.text.codepoints import combined, from_strings
from tsheg.text.search_keys import search_key, search_keys, token_keys
from tsheg.text.stop_words import STOP_WORDS

# spaCy's attributes of a word, from its search key. Its own take a tsheg or a vowel sign for no part of a word.

_WORD = re.compile("[\u0f00\u0f40-\u0f6c][\u0f00\u0f39\u0f40-\u0fbc་]*")
_NUMERALS = "གཅིག|གཉིས|གསུམ|བཞི|ལྔ|དྲུག|བདུན|བརྒྱད|དགུ|བཅུ|བཅོ|ཅུ|ཤུ|བརྒྱ|སྟོང|ཁྲི|འབུམ|ས་ཡ|བྱེ་བ|དུང་ཕྱུར"
_JOINING = "ཆིག|ཉིས|ཉི|སུམ|ཉེར|རྩ|སོ|ཞེ|ང|རེ|དོན|གྱ|གོ|དང|ཕྲག"
_NUMBER = re.compile(f"(?!(?:ཅུ|ཤུ|བཅོ)$)(?:(?:{_NUMERALS}|{_JOINING})་)*(?:{_NUMERALS})(?:་ཕྲག|་ཐམ་པ)?")


class Lexemes:
    """Takes over a vocabulary's getters. Whatever they said of foreign words and digits still holds."""

    def __init__(self, vocab: Vocab) -> None:
        getters: dict[int, Callable[[str], Any]] = vocab.lex_attr_getters  # type: ignore[attr-defined]
        self._earlier, self._expected = dict(getters), dict[str, str]()
        getters |= {NORM: self.norm, IS_ALPHA: self.is_alpha, LIKE_NUM: self.like_num, IS_STOP: self.is_stop}

    def expect(self, words: Iterable[str]) -> None:
        """Key new words all at once, which is far quicker than one by one."""
        words = list(words)
        keys = search_keys(pa.array(words, pa.string())).to_pylist() if words else []
        self._expected = dict(zip(words, keys, strict=True))

    def norm(self, word: str) -> str:
        return word if word.isspace() else self._expected.get(word) or search_key(word)

    def is_alpha(self, word: str) -> bool:
        return bool(_WORD.fullmatch(key := self.norm(word)) or self._earlier[IS_ALPHA](key))

    def like_num(self, word: str) -> bool:
        return bool(_NUMBER.fullmatch(key := self.norm(word)) or self._earlier[LIKE_NUM](key))

    def is_stop(self, word: str) -> bool:
        return (key := self.norm(word)) in STOP_WORDS or bool(self._earlier[IS_STOP](key))


# The tokenizer's documents, whose spaces were written and not put between tokens. Merging would warn of a mark in them.
_running_texts: WeakKeyDictionary[Doc, str] = WeakKeyDictionary()
_UNKNOWN, _OF_SPACES = {"POS": "X"}, {"POS": "SPACE", "TAG": "_SP"}  # any other attribute of a space is its text


def _flat(rows: pa.Table, name: str) -> pa.Array:
    return combined(rows[name]).flatten()


def _hashes(doc: Doc, strings: pa.Array) -> Array:
    coded = strings.dictionary_encode()
    hashes = np.array(list(map(doc.vocab.strings.add, coded.dictionary.to_pylist())), np.uint64)
    return np.asarray(hashes[coded.indices.to_numpy()])


class Tokenizer(DummyTokenizer):
    """Sets words and sentence starts. Its settings are in the pipeline's config, so it stores nothing."""

    def __init__(self, nlp: Language, annotator: Annotator, options: dict[str, Any]) -> None:
        self.vocab, self._annotator, self._options = nlp.vocab, annotator, options
        self._lexemes = Lexemes(nlp.vocab)

    def __call__(self, text: str) -> Doc:
        (rows,), texts = self._annotator.sentence_batches([text], tag=False, **self._options), from_strings([text])
        starts, ends = (_flat(rows, name).to_numpy() for name in ("token_starts", "token_ends"))
        spaced = np.append(texts.codes, 0)[ends] == ord(" ")
        done, following = np.append(0, ends + spaced), np.append(starts, len(text))
        gaps = np.flatnonzero(done < following)  # spaCy keeps any other white space as a token
        firsts, lasts = np.insert(starts, gaps, done[gaps]), np.insert(ends, gaps, following[gaps])
        words = substrings(text, firsts, lasts)
        self._lexemes.expect(word for word in set(words) if word not in self.vocab)
        doc = Doc(self.vocab, words, np.insert(spaced, gaps, False).tolist())
        _running_texts[doc] = text
        opens = np.full(len(words), -1)
        opens[:1] = opens[np.searchsorted(firsts, rows["start"].to_numpy()[1:])] = 1
        # Only in its place is a host known to have lost a letter. A norm of 0 is the lexeme's.
        norms = np.insert(_hashes(doc, token_keys(texts, starts, ends)), gaps, 0)
        columns = np.column_stack([opens.astype(np.uint64), norms])
        return doc.from_array(["SENT_START", "NORM"], columns)  # type: ignore[arg-type]


def tokenizer(
    profile: str = "auto", models: str | None = None, words: str | None = None, refine: bool = True
) -> Callable[[Language], Tokenizer]:
    return lambda nlp: Tokenizer(nlp, Annotator(models, words), {"profile": profile, "refine": refine})


class Tagger:
    """Tags whatever tokens the document has, and puts each layer of spans or links in `doc.spans`."""

    def __init__(self, annotator: Annotator, profile: str) -> None:
        self._annotator, self._profile = annotator, profile
        for shape in TOKEN_VALUES:
            if not shape.spacy and not Token.has_extension(shape.attribute):
                Token.set_extension(shape.attribute, default=None)

    def __call__(self, doc: Doc) -> Doc:
        is_space, opens = doc.to_array(["IS_SPACE", "SENT_START"]).reshape(-1, 2).T
        words = np.flatnonzero(is_space == 0)
        firsts = np.flatnonzero(np.diff(np.cumsum(opens == 1)[words], prepend=-1))  # of sentences, among the words
        rows = self._tagged(doc, words, np.append(firsts, len(words)))
        tokens = tokens_in(rows)
        _set_values(doc, words, rows, tokens)
        _set_spans(doc, words, rows, tokens)
        _set_links(doc, words, rows, tokens)
        return doc

    def _tagged(self, doc: Doc, words: Array, bounds: Array) -> pa.Table:
        if doc in _running_texts:
            starts, lengths = doc.to_array(["IDX", "LENGTH"]).reshape(-1, 2)[words].astype(np.int32).T
            return self._annotator.tag_tokens(_running_texts[doc], starts, starts + lengths, bounds, self._profile)
        forms = ["".join(doc[word].text.split()) for word in words.tolist()]
        text = "\n".join(" ".join(forms[first:limit]) for first, limit in pairwise(bounds))
        return next(self._annotator.sentence_batches([text], profile=self._profile, pretokenized=True))


def _set_values(doc: Doc, words: Array, rows: pa.Table, tokens: Tokens) -> None:
    """`words` gives the place in `doc` of each of the table's tokens."""
    attributes, counts, texts = {}, np.diff(tokens.bounds), doc.to_array("ORTH")
    for shape in TOKEN_VALUES:
        values = values_in(rows, shape, counts)
        if name := shape.spacy:
            column = attributes[name] = texts.copy()
            if name in _OF_SPACES:
                column[:] = doc.vocab.strings.add(_OF_SPACES[name])
            column[words] = _hashes(doc, values.fill_null(_UNKNOWN.get(name, "")))
        else:
            for word, value in zip(words.tolist(), values.to_pylist(), strict=True):
                doc[word]._.set(shape.attribute, value)
    doc.from_array(list(attributes), np.column_stack(list(attributes.values())))  # type: ignore[arg-type]


def _set_spans(doc: Doc, words: Array, rows: pa.Table, tokens: Tokens) -> None:
    for shape in SPANS:
        if rows[shape.column].null_count:  # the bundle has no model for them, so they are not known to be absent
            doc.spans[shape.column] = []
            continue
        found = spans_in(rows, shape, tokens, may_share=not shape.are_entities)
        spans = _spans(doc, words[found.first], words[found.limit - 1], found.fields.field(shape.label))
        doc.spans[shape.column] = spans
        if shape.are_entities:  # as in spaCy's own recogniser, those that an earlier component set come first
            taken = {token.i for entity in doc.ents for token in entity}
            doc.set_ents([*doc.ents, *(span for span in spans if taken.isdisjoint(range(span.start, span.end)))])


def _set_links(doc: Doc, words: Array, rows: pa.Table, tokens: Tokens) -> None:
    for shape in LINKS:
        sources, targets, labels = links_in(rows, shape, tokens)
        spans = _spans(doc, words[targets], words[targets], labels)
        attrs = {f"{shape.source}s": words[sources].tolist()}
        doc.spans[shape.column] = SpanGroup(doc, name=shape.column, attrs=attrs, spans=spans)


def _spans(doc: Doc, firsts: Array, lasts: Array, labels: pa.Array) -> list[Span]:
    """As they piled up, the garbage collector would go over the caller's whole heap again and again."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return list(map(Span, repeat(doc), firsts.tolist(), (lasts + 1).tolist(), _hashes(doc, labels).tolist()))
    finally:
        if was_collecting:
            gc.enable()


@Language.factory("tsheg_tagger", default_config={"profile": "auto", "models": None, "words": None})
def tagger(nlp: Language, name: str, profile: str, models: str | None, words: str | None) -> Tagger:
    return Tagger(Annotator(models, words), profile)
