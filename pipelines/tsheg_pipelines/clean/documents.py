"""Records in; cleaned documents and rejected rows out. Nothing here depends on other documents."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.loaded import Models
from tsheg.profiles import AUTO, NAMES
from tsheg.text.atoms import atoms_of
from tsheg.text.language import describe_languages
from tsheg.text.normalize import normalize, normalize_codes
from tsheg_pipelines.clean.batch import EXCERPT, Documents
from tsheg_pipelines.clean.contacts import with_contacts_masked
from tsheg_pipelines.clean.cuts import Draft
from tsheg_pipelines.clean.filters import rejections
from tsheg_pipelines.clean.footers import tails_of
from tsheg_pipelines.clean.furniture import furniture_in, web_pages
from tsheg_pipelines.clean.markers import unmarked
from tsheg_pipelines.clean.repeats import repeats_in
from tsheg_pipelines.clean.whitespace import tidy
from tsheg_schemas.settings import CleanSettings
from tsheg_schemas.tables import CLEANED, REJECTED, TAILS, conform


class Cleaned(NamedTuple):
    documents: pa.Table
    tails: pa.Table  # a row for each document
    rejected: pa.Table


def clean(records: pa.Table, settings: CleanSettings, models: Models, profile: str = AUTO) -> Cleaned:
    draft = Draft(records["text"], records["removed"])
    may_cut = records["translation"].is_null().to_numpy()  # a cut in one side of a pair would misalign it
    is_web_page = web_pages(records)
    paragraphs = unmarked(draft, may_cut) if settings.unwrap else tidy(draft.codes)
    draft.respell(normalize_codes(paragraphs))
    draft.rewrite_cut_text(normalize)
    if settings.strip_furniture:
        draft.cut(furniture_in(draft.texts, is_web_page & may_cut))
    if settings.mask_contacts:
        records = with_contacts_masked(records, draft)
    texts = draft.codes
    atoms = atoms_of(texts)
    is_modern = models.choose_profiles(atoms, profile) == NAMES.index("modern")
    if settings.collapse_repeats and (repeats := repeats_in(texts, atoms, is_modern, is_web_page, may_cut)):
        draft.cut(repeats)
        texts = draft.codes
        atoms = atoms_of(texts)

    languages = describe_languages(atoms, settings.min_tibetan_share)
    table = conform(CLEANED, [records, languages], text=draft.texts, removed=draft.removed())
    found = rejections(Documents(table, texts, atoms), settings)
    rows, kept = np.array(list(found), np.int64), ~np.isin(np.arange(len(table)), list(found))
    rejected = rejected_rows(
        table.take(rows), [each[0] for each in found.values()], [each[1] for each in found.values()]
    )
    tails = conform(TAILS, [table, tails_of(texts, kept & may_cut, is_web_page)], modern=is_modern)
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
