"""CoNLL-U without a tree. Spans and links go in MISC, where `tsheg.gold.conllu` reads them back."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg.segmenter.tokens import Tokens, tokens_in, with_columns
from tsheg_app.formats.strings import blocks_of, bytes_of, glued, listed, placed, respelt, spelt, where
from tsheg_app.formats.tokens import (
    Annotated,
    arguments_in,
    in_one_piece,
    labels_in,
    overlapped,
    predicates_in,
    spans_of,
    wylie_word,
)

_HEADS = pa.array(
    ["", *(f"|PredicateHead=Yes{no}{rule}" for rule in ("", "|ByRule=Yes") for no in ("", "|Negated=Yes"))]
)


def predicate_notes(sentences: pa.Table, tokens: Tokens) -> list[pa.StringArray]:
    (fields, sentence, shift, first, limit), size = predicates_in(sentences, tokens), len(tokens.start)
    owner, own = _spread(first, limit)
    kinds = glued(pc.if_else(own == first[owner], "|Predicate=B-", "|Predicate=I-"), fields.field("kind").take(owner))
    parts = fields.field("parts")
    spans = spans_of(parts.flatten(), shift[pc.list_parent_indices(parts).to_numpy()])
    part, touched = _spread(*overlapped(tokens.start, tokens.end, *spans))
    roles = listed(parts.flatten().field("role").take(part), touched, size, "|PredicatePart=", "")
    flags, heads = np.zeros(size, np.int8), tokens.bounds[sentence] + fields.field("head").to_numpy()
    flags[heads] = 1 + np.asarray(fields.field("negated")) + 2 * np.asarray(fields.field("by_rule"))
    return [placed(kinds, own, size), roles, _HEADS.take(flags)]


def argument_notes(sentences: pa.Table, tokens: Tokens) -> list[pa.StringArray]:
    """A verb goes by a name, not by its ID, so that links outlast the renumbering that mending a cut brings."""
    (verbs, heads, roles), size = arguments_in(sentences, tokens), len(tokens.start)
    named, which = np.unique(verbs, return_inverse=True)
    sentence = np.searchsorted(tokens.bounds, named, "right")
    names = spelt(np.arange(len(named)) + 1 - np.searchsorted(sentence, sentence))
    links = glued("v", names.take(which), ":", roles)
    return [placed(glued("|Verb=v", names), named, size), listed(links, heads, size, "|Argument=", "")]


def _spread(firsts: Array, limits: Array) -> tuple[Array, Array]:
    """For each token of some spans: its span, and itself."""
    spans = np.repeat(np.arange(len(firsts)), limits - firsts)
    return spans, np.arange(len(spans)) + (limits - np.cumsum(limits - firsts))[spans]


# CoNLL-U without a tree. Predicates and arguments go in MISC, where `tsheg.gold.conllu` reads them back.

_composed = partial(unicodedata.normalize, "NFC")  # the format allows no other spelling


def as_conllu(documents: Annotated, wylie: bool, written: Counter[str]) -> Iterator[memoryview]:
    """`written` counts the sentences so far under each name, so that documents which share one keep their ids apart."""
    sentences, before = documents.sentences, []
    owners, index = sentences["document"].to_numpy(), sentences["index"].to_numpy()
    names = [_composed("_".join(str(name).split()) or "_") for name in documents.names]
    for name, count in zip(names, np.bincount(owners, minlength=len(names)).tolist(), strict=True):
        before.append(written[stem := name.replace("/", "_")])
        written[stem] += count
    places = {
        "name": pa.array(names, pa.string()).take(owners),
        "number": np.array(before, np.int64)[owners] + index + 1,
        "opens": index == 0,
        "spaced": spaced_sentences(sentences),
    }
    return (bytes_of(conllu_of(block, wylie)) for block in blocks_of(with_columns(sentences, pa.table(places))))


def spaced_sentences(sentences: pa.Table) -> Array:
    """Which have white space or their document's end after them. The table has whole documents."""
    starts, ends, index = (sentences[name].to_numpy() for name in ("start", "end", "index"))
    return np.asarray((np.roll(starts, -1) != ends) | (np.roll(index, -1) == 0))


def conllu_of(sentences: pa.Table, wylie: bool) -> pa.StringArray:
    """Each also has its document's `name` and `profile`, its `number`, and whether it `opens` it and is `spaced`."""
    tokens = tokens_in(sentences)
    words, counts = tokens.texts().dictionary_encode(), np.diff(tokens.bounds)
    forms, spaced = respelt(words, _form), np.roll(tokens.start, -1) > tokens.end
    spaced |= _fusing(forms, words)
    spaced[tokens.bounds[1:] - 1] = sentences["spaced"].to_numpy()
    notes = *predicate_notes(sentences, tokens), *argument_notes(sentences, tokens)
    own = respelt(words, partial(_spelling_notes, wylie=wylie))
    misc = pc.ascii_ltrim(glued(*notes, own, where(~spaced, "|SpaceAfter=No")), "|")
    lemmas = respelt(labels_in(sentences, "lemmas", counts), lambda lemma: _form(lemma) or "_")
    cells = (
        each.fill_null("_") for each in (lemmas, *(labels_in(sentences, name, counts) for name in ("upos", "xpos")))
    )
    misc = pc.if_else(pc.equal(misc, ""), "_", misc)
    rows = pc.binary_join_element_wise(_ids(tokens), forms, *cells, "_\t_\t_\t_", misc, "\t")
    text = pc.utf8_rtrim(pc.binary_join(tokens.nested(glued(forms, where(spaced, " "))), ""), " ")
    return glued(
        where(sentences["opens"], glued("# newdoc id = ", sentences["name"], "\n")),
        *("# sent_id = ", pc.replace_substring(sentences["name"], "/", "_"), "-", spelt(sentences["number"])),
        *("\n# profile = ", sentences["profile"], "\n# text = ", text, "\n"),
        *(pc.binary_join(tokens.nested(rows), "\n"), "\n\n"),
    )


def _ids(tokens: Tokens) -> pa.StringArray:
    return spelt(np.arange(len(tokens.start)) + 1 - np.repeat(tokens.bounds[:-1], np.diff(tokens.bounds)))


def _form(word: str) -> str:
    return _composed(in_one_piece(word))


def _spelling_notes(word: str, wylie: bool) -> str:
    notes = "|Translit=" + _composed(wylie_word(word).replace("|", "\\p")) if wylie else ""
    if unicodedata.is_normalized("NFC", whole := in_one_piece(word)):
        return notes
    return "|CodePoints=" + ",".join(f"{ord(each):04X}" for each in whole) + notes


def _fusing(forms: pa.StringArray, words: pa.DictionaryArray) -> Array:
    """The tokens that a stray mark after them would fuse with. Nothing else does, below Korean's letters."""
    may_fuse = pc.match_substring_regex(words.dictionary, r"^(?:\pM|[^\x00-\x{10ff}])").take(words.indices)
    fusing, rows = np.zeros(len(forms), bool), np.flatnonzero(may_fuse[1:])
    pairs = glued(forms.take(rows), forms.take(rows + 1)).to_pylist()
    fusing[rows] = [not unicodedata.is_normalized("NFC", pair) for pair in pairs]
    return fusing
