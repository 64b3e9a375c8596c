"""The quality columns of `documents`, and the limits that settings put on them."""

import numpy as np
import pyarrow as pa

from tsheg.bundle import MissingModelError
from tsheg.compiled import Array, kernel
from tsheg.fluency import NAME, fluency_of
from tsheg.loaded import Models
from tsheg.segmenter.features import CONTINUED, LISTED, LONGEST_MATCH, SEEN
from tsheg.text.atoms import PARAGRAPH, SYLLABLE, Atoms
from tsheg.text.keys import join
from tsheg.text.lexicon import flags_of
from tsheg.text.sanskrit import sanskrit_shares
from tsheg.text.sentences import closes_sentence, sentence_bounds
from tsheg.text.units import unit_bounds
from tsheg_schemas.settings import QualitySettings


def finished_shares(codes: Array, atoms: Atoms, verbs: Array) -> Array:
    """A sentence that is not finished is one that only the end of its paragraph stops."""
    units = unit_bounds(codes, atoms)
    return _finished(codes, atoms, verbs, units[sentence_bounds(codes, atoms, units, verbs)])


@kernel
def _finished(codes: Array, atoms: Atoms, verbs: Array, sentences: Array) -> Array:
    shares, edges = np.zeros(len(atoms.bounds) - 1, np.float32), np.searchsorted(sentences, atoms.bounds)
    for text in range(len(shares)):
        finished = 0
        for sentence in range(edges[text], edges[text + 1]):
            finished += closes_sentence(codes, atoms, verbs, sentences[sentence], sentences[sentence + 1])
        shares[text] = finished / max(edges[text + 1] - edges[text], 1)
    return shares


@kernel
def repeated_line_shares(words: Atoms) -> Array:
    """Lines are compared by their words, and one with none does not count."""
    shares = np.zeros(len(words.bounds) - 1, np.float32)
    for text in range(len(shares)):
        seen, lines, key, limit = {0}, 0, 0, words.bounds[text + 1]
        for atom in range(words.bounds[text], limit):
            if words.kind[atom] == SYLLABLE:
                key = join(key, words.key[atom])
            if key and (atom + 1 == limit or words.gap[atom + 1] == PARAGRAPH):
                seen.add(key)
                lines, key = lines + 1, 0
        shares[text] = (lines + 1 - len(seen)) / max(lines, 1)
    return shares


@kernel
def known_shares(atoms: Atoms, dictionary: Array) -> Array:
    """Words are taken by longest match, and a syllable that starts none is an unknown word."""
    shares = np.zeros(len(atoms.bounds) - 1, np.float32)
    for text in range(len(shares)):
        atom, limit, known, words = atoms.bounds[text], atoms.bounds[text + 1], 0, 0
        while atom < limit:
            word, longest = 0, 0
            for last in range(atom, min(atom + LONGEST_MATCH, limit)):
                if atoms.kind[last] != SYLLABLE:
                    break
                flags = flags_of(dictionary, join(word, atoms.key[last]))
                if flags & (LISTED | SEEN) or (
                    atoms.cut[last] and flags_of(dictionary, join(word, atoms.stem[last])) & (LISTED | SEEN)
                ):
                    longest = last - atom + 1
                if not flags & CONTINUED:
                    break
                word = join(word, atoms.key[last])
            known, words = known + (longest > 0), words + (atoms.kind[atom] == SYLLABLE)
            atom += max(longest, 1)
        shares[text] = known / max(words, 1)
    return shares


_STRETCHES, _STRETCH = 10, 500  # atoms
MODELS = ("modern", "verbs", NAME)
# Each setting's column, and the reason for a document beyond it.
LIMITS = {
    "min_syllables": ("syllable_count", "few_syllables"),
    "min_known_share": ("known_share", "unknown_words"),
    "max_sanskrit_share": ("sanskrit_share", "sanskrit"),
    "min_finished_share": ("finished_share", "unfinished"),
    "max_repeated_line_share": ("repeated_line_share", "repeated_lines"),
    "min_fluency": ("fluency", "not_fluent"),
    "max_length_ratio": ("length_ratio", "length_ratio"),
    "max_untranslated_share": ("untranslated_share", "untranslated"),
}


def quality_of(codes: Array, atoms: Atoms, words: Atoms, models: Models, settings: QualitySettings) -> pa.Table:
    """`words` are the atoms with their figures. A bundle with no fluency model gives nulls."""
    atoms = _sampled(atoms)
    try:
        fluency = pa.array(fluency_of(atoms, models.arrays(NAME)))
    except MissingModelError:
        if settings.min_fluency:
            raise
        fluency = pa.nulls(len(atoms.bounds) - 1, pa.float32())
    return pa.table(
        {
            "known_share": known_shares(atoms, models.segmenter("modern").dictionary),
            "sanskrit_share": sanskrit_shares(codes, atoms),
            "finished_share": finished_shares(codes, atoms, models.arrays("verbs")["lexicon"]),
            "repeated_line_share": repeated_line_shares(words),
            "fluency": fluency,
        }
    )


def _sampled(atoms: Atoms) -> Atoms:
    """Of a long text, even stretches from its start to its end. They say as much, and books are most of a corpus."""
    sizes, most = np.diff(atoms.bounds), _STRETCHES * _STRETCH
    long = np.flatnonzero(sizes > most)
    starts = atoms.bounds[long, None] + np.arange(_STRETCHES) * (sizes[long, None] - _STRETCH) // (_STRETCHES - 1)
    firsts, limits = [0, *starts[:, 1:].ravel()], [*starts[:, :-1].ravel() + _STRETCH, None]
    kept = list(map(slice, firsts, limits))
    columns = (np.concatenate([column[each] for each in kept]) for column in atoms[1:])
    return Atoms(np.append(0, np.cumsum(np.minimum(sizes, most))), *columns)


def beyond_limits(measures: pa.Table, settings: QualitySettings) -> dict[int, tuple[str, str]]:
    """A reason and a detail for each row that a limit rejects. The first limit decides."""
    found: dict[int, tuple[str, str]] = {}
    for setting, (column, reason) in reversed(LIMITS.items()):
        values, limit = measures[column].to_numpy(), getattr(settings, setting)
        if limit is None:
            continue
        for row in np.flatnonzero(values < limit if setting.startswith("min") else values > limit).tolist():
            found[row] = reason, f"its {column} is {values[row]:.3g}, and quality.{setting} is {limit:g}"
    return found
