"""How many syllables were cut from the kept documents, by kind and by site."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg.text.atoms import atoms_of
from tsheg.text.codepoints import from_arrow
from tsheg.text.language import describe_languages
from tsheg_schemas.manifest import SiteCuts
from tsheg_schemas.storage.store import Shard, summed

COLUMNS = ["site", "syllable_count", "removed"]
_SITES_OF_A_SHARD, _SITES_OF_A_BUILD = 100, 50  # the driver holds every shard's counts


def cut_counts(documents: pa.Table) -> dict[str, dict[str, int]]:
    """A shard's counts. It counts only its largest sites."""
    cuts, owners = pc.list_flatten(documents["removed"]), pc.list_parent_indices(documents["removed"]).to_numpy()
    texts = from_arrow(pc.struct_field(cuts, "text").fill_null(""))
    syllables = describe_languages(atoms_of(texts))["syllable_count"].to_numpy()
    cut = np.bincount(owners, syllables, len(documents))
    read = documents["syllable_count"].to_numpy() + cut
    read_by_site, cut_by_site = _sums(documents["site"], read), _sums(documents["site"], cut)
    largest = _most(read_by_site, _SITES_OF_A_SHARD)
    return {
        "syllables": {"read": int(read.sum())},
        "syllables_cut": _sums(pc.struct_field(cuts, "kind"), syllables),
        "read_by_site": {site: read_by_site[site] for site in largest},
        "cut_by_site": {site: cut_by_site[site] for site in largest if site in cut_by_site},
    }


def cut_totals(shards: Sequence[Shard]) -> dict[str, Any]:
    """The manifest's fields."""
    read, cut = summed(shards, "read_by_site"), summed(shards, "cut_by_site")
    return {
        "syllables_read": summed(shards, "syllables")["read"],
        "syllables_cut": dict(summed(shards, "syllables_cut").most_common()),
        "cut_by_site": {site: SiteCuts(read=read[site], cut=cut[site]) for site in _most(cut, _SITES_OF_A_BUILD)},
    }


def _sums(names: pa.ChunkedArray, counts: Array) -> Counter[str]:
    sums = pa.table({"name": names, "count": counts.astype(np.int64)}).group_by("name", use_threads=False)
    rows = sums.aggregate([("count", "sum")]).to_pylist()
    return Counter({row["name"]: row["count_sum"] for row in rows if row["name"] and row["count_sum"]})


def _most(counts: Counter[str], limit: int) -> list[str]:
    return sorted(counts, key=lambda name: (-counts[name], name))[:limit]
