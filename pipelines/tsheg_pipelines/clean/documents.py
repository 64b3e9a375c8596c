"""Records in; cleaned documents and rejected rows out. Nothing here depends on other documents."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg.loaded import Models
from tsheg.profiles import AUTO, NAMES
from tsheg.text.atoms import atoms_of
from tsheg.text.codepoints import combined, from_arrow
from tsheg.text.language import describe_languages
from tsheg.text.normalize import normalize_codes
from tsheg_pipelines.clean.batch import EXCERPT, Removal, Removed, edited, removal, replaced
from tsheg_pipelines.clean.contacts import CONTACT_HINT, with_masked_fields, without_contacts
from tsheg_pipelines.clean.filters import rejections
from tsheg_pipelines.clean.footers import tails_of
from tsheg_pipelines.clean.furniture import web_pages, without_furniture
from tsheg_pipelines.clean.markers import unmarked
from tsheg_pipelines.clean.rejection import Documents
from tsheg_pipelines.clean.repeats import repeated_spans
from tsheg_pipelines.clean.whitespace import tidy
from tsheg_schemas.settings import CleanSettings
from tsheg_schemas.tables import CLEANED, REJECTED, TAILS, conform


class Cleaned(NamedTuple):
    documents: pa.Table
    tails: pa.Table  # a row for each document
    rejected: pa.Table


def clean(records: pa.Table, settings: CleanSettings, models: Models, profile: str = AUTO) -> Cleaned:
    removed = Removed(list)
    may_cut = records["translation"].is_null().to_numpy()  # a cut in one side of a pair would misalign it
    text = _as_paragraphs(combined(records["text"]), settings, may_cut, removed)
    if settings.strip_furniture:
        text = replaced(text, without_furniture(text, web_pages(records) & may_cut, removed))
    if settings.mask_contacts:
        text = edited(text, CONTACT_HINT, without_contacts, removed)
        records = with_masked_fields(records, removed)
    texts = from_arrow(text)
    atoms = atoms_of(texts)
    is_modern = models.choose_profiles(atoms, profile) == NAMES.index("modern")
    if settings.collapse_repeats and (spans := repeated_spans(texts, atoms, is_modern, may_cut)):
        text = replaced(text, {row: _without(text[row].as_py(), own, removed[row]) for row, own in spans.items()})
        texts = from_arrow(text)
        atoms = atoms_of(texts)

    languages = describe_languages(atoms, settings.min_tibetan_share)
    table = conform(
        CLEANED, [records, languages], text=text, removed=[removed.get(row, ()) for row in range(len(text))]
    )
    found = rejections(Documents(table, texts, atoms), settings)
    rows, kept = np.array(list(found), np.int64), ~np.isin(np.arange(len(table)), list(found))
    rejected = rejected_rows(
        table.take(rows), [each[0] for each in found.values()], [each[1] for each in found.values()]
    )
    tails = conform(TAILS, [table, tails_of(texts, kept & may_cut)], modern=is_modern)
    return Cleaned(table.filter(kept) if found else table, tails.filter(kept), rejected)


def rejected_rows(
    documents: pa.Table, reasons: list[str], details: list[str], similarities: list[float | None] | None = None
) -> pa.Table:
    """A near copy, which has a similarity, stays whole: no other table has what only it says."""
    similarity = pa.array(similarities or [None] * len(documents), pa.float32())
    whole = pc.if_else(similarity.is_valid(), documents["text"], None)
    excerpts = pc.utf8_slice_codeunits(documents["text"], 0, EXCERPT)
    return conform(
        REJECTED, [documents], reason=reasons, detail=details, text=excerpts, similarity=similarity, whole_text=whole
    )


def _as_paragraphs(text: pa.Array, settings: CleanSettings, may_cut: Array, removed: Removed) -> pa.Array:
    return normalize_codes(unmarked(text, removed, may_cut) if settings.unwrap else tidy(from_arrow(text)))


def _without(text: str, spans: list[tuple[int, int]], removals: list[Removal]) -> str:
    """Where a cut leaves two kinds of white space side by side, the wider stays."""
    removals.append(removal("repeat", sum(end - start for start, end in spans), text[slice(*spans[0])]))
    pieces, done = [], 0
    for start, end in spans:
        kept, cut = text[done:start], text[start:end]
        gaps = kept[len(kept.rstrip()) :], cut[len(cut.rstrip()) :]
        pieces += [kept.rstrip(), max(gaps, key=lambda gap: (gap.count("\n"), len(gap)))]
        done = end
    return "".join([*pieces, text[done:]]).strip()
