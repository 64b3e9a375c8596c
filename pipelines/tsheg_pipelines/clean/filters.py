"""Each filter names a reason and says which documents it applies to. The first that applies decides."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.text.language import DZONGKHA, UNDETERMINED
from tsheg_pipelines.clean.batch import Documents, Rejection
from tsheg_pipelines.clean.font_damage import CURE, font_damage, is_legacy_font
from tsheg_pipelines.read.origin import domains_of
from tsheg_schemas.settings import CleanSettings


def blocked_site(documents: Documents, settings: CleanSettings) -> Rejection:
    """A site's subdomains are blocked with it."""
    blocked, sites = set(settings.blocked_sites), documents.table["site"]
    named = [site for site in sites.unique().to_pylist() if blocked and site and blocked & set(domains_of(site))]
    applies = pc.is_in(sites, pa.array(named, pa.string())).to_numpy()
    return Rejection("blocked_site", applies, lambda row: f"{sites[row]} is among clean.blocked_sites")


def empty(documents: Documents, settings: CleanSettings) -> Rejection:
    return Rejection("empty", np.diff(documents.texts.bounds) == 0, lambda row: "nothing but white space")


def not_tibetan(documents: Documents, settings: CleanSettings) -> Rejection:
    """Catch menus and foreign pages that only quote a few Tibetan words."""
    applies, share = documents.table["language"].to_numpy() == UNDETERMINED, documents.table["tibetan_share"]

    def detail(row: int) -> str:
        cause = f", and it looks like a legacy font's codes. {CURE}" * is_legacy_font(
            documents.table["text"][row].as_py()
        )
        return f"{share[row].as_py():.0%} of its letters are Tibetan{cause}"

    return Rejection("not_tibetan", applies, detail)


def dzongkha(documents: Documents, settings: CleanSettings) -> Rejection:
    applies = (documents.table["language"].to_numpy() == DZONGKHA) & (not settings.keep_dzongkha)
    return Rejection("dzongkha", applies, lambda row: "its grammar words are Dzongkha")


FILTERS = (blocked_site, empty, font_damage, not_tibetan, dzongkha)


def rejections(documents: Documents, settings: CleanSettings) -> dict[int, tuple[str, str]]:
    """A reason and a detail for each row that a filter rejects."""
    found: dict[int, tuple[str, str]] = {}
    for check in FILTERS:
        reason, applies, detail = check(documents, settings)
        found |= {row: (reason, detail(row)) for row in np.flatnonzero(applies).tolist() if row not in found}
    return found
