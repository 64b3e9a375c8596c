"""What a build has counted so far, and the checks that keep a broken input from replacing a good corpus."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from operator import attrgetter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.errors import InputError, SettingsError
from tsheg_app.build.plan import Plan
from tsheg_app.operating.changes import input_changes, some_of
from tsheg_pipelines.clean.quality import LIMITS
from tsheg_pipelines.engine.hashes import among, hashes_of, is_repeated
from tsheg_pipelines.engine.runner import Runner
from tsheg_pipelines.engine.shuffle import Partition, Routed, across_shards, to_origins
from tsheg_pipelines.learn.weights import check_weights, matches
from tsheg_pipelines.read.read_stage import READ
from tsheg_pipelines.takedown import FORGOTTEN
from tsheg_schemas.manifest import Counts, Input, Manifest
from tsheg_schemas.notices import notice
from tsheg_schemas.settings import Settings
from tsheg_schemas.stage import CLEANED, TAILS, UNUSABLE, VERDICTS
from tsheg_schemas.storage.build import Build
from tsheg_schemas.storage.locations import folder_at
from tsheg_schemas.storage.shards import read_shard
from tsheg_schemas.storage.store import Blob, Shard, Store, blobs_of, summed

_HARMLESS = ("duplicate", "near_duplicate", "excluded", "forgotten")  # these lose no text that the user wants
_PLACE = ["source", "line"]
_SETTINGS = {
    "blocked_site": "clean.blocked_sites",
    "not_tibetan": "clean.min_tibetan_share",
    "font_damage": "clean.max_impossible_share",
    "bad_encoding": "input.max_replaced_share",
    "near_duplicate": "corpus.similarity",
    **{reason: f"quality.{setting}" for setting, (_, reason) in LIMITS.items()},
}
_IDENTITY = ["doc_id", "source", "source_id", "line"]
_ROW_BYTES = 100
_NEW = -1  # in place of a published document's row

File = tuple[str, bool]  # its name, and whether it is the published build's


def _setting_behind(reason: str, settings: Settings) -> str | None:
    name = _SETTINGS.get(reason)
    return name and f"{name} = {attrgetter(name)(settings)}"


def counts_of(shards: Sequence[Shard]) -> Counts:
    read, rejected = (summed(shards, kind).total() for kind in ("records", "reasons"))
    return Counts(read=read, kept=read - rejected, rejected=rejected)


def check_read(shards: Sequence[Shard], plan: Plan, store: Store, runner: Runner) -> None:
    if not counts_of(shards).read:
        raise InputError(f"no usable text: {next(iter(plan.inputs))} has no records.")
    if not any(CLEANED.name in shard.blobs for shard in shards):
        first = store.read(blobs_of(shards, UNUSABLE.name)[0]).slice(0, 1).to_pylist()[0]
        raise InputError(
            f"no usable text ({_reasons(shards)}). {first['source']}, line {first['line']}: {first['detail']}."
        )
    if weights := plan.settings.learn.weights:
        sites = runner.each_file(blobs_of(shards, TAILS.name), partial(_some_sites, store, list(weights)))
        try:
            check_weights(weights, [*chain(*sites), *summed(shards, "members"), *plan.inputs])
        except SettingsError as error:
            if plan.jobs[READ].blank.resource(FORGOTTEN) is None:
                raise
            notice(f"{error} It may name a site that was forgotten.")


def _some_sites(store: Store, patterns: Sequence[str], tails: Blob) -> list[str]:
    """One that each pattern matches, and the first as an example."""
    sites = sorted(store.read(tails, ["site"])["site"].drop_null().unique().to_pylist())
    return [*sites[:1], *(site for each in patterns for site in islice(filter(partial(matches, each), sites), 1))]


def check_kept(shards: Sequence[Shard], plan: Plan) -> None:
    if not counts_of(shards).kept:
        settings = filter(None, (_setting_behind(reason, plan.settings) for reason in summed(shards, "reasons")))
        suspects = ", ".join([*settings, "--exclude"])
        raise InputError(f"no usable text ({_reasons(shards)}). Check {suspects} and any filter.")


def _reasons(shards: Sequence[Shard]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in summed(shards, "reasons").most_common())


def fault_share(counts: Counts, reasons: Mapping[str, int]) -> float:
    return (counts.rejected - sum(reasons.get(reason, 0) for reason in _HARMLESS)) / counts.read


def _where_lost(lost_from: Counter[str], before: Manifest, inputs: Iterable[Input]) -> str:
    if missing := input_changes(before.inputs, inputs)["removed"]:
        names = sorted(missing, key=lambda name: -lost_from[name])
        return f" Missing from the input: {some_of(names)}."
    return f" Most were in {some_of([name for name, _ in lost_from.most_common()])}." if lost_from else ""


def _rejected_as(reason: str, shards: Sequence[Shard], store: Store) -> Iterator[str]:
    """By file and line alone: a build that is forced keeps this message, and a page may later be taken down."""
    for shard in (shard for shard in shards if summed([shard], "reasons")[reason]):
        found = [store.read(blob, [*_PLACE, "reason"]) for blob in blobs_of([shard], UNUSABLE.name)]
        for verdicts in map(store.read, blobs_of([shard], VERDICTS.name)):
            judged = store.read(shard.blobs[CLEANED.name], _PLACE).take(verdicts["row"])
            found.append(judged.append_column("reason", verdicts["reason"]))
        rows = (row for table in found for row in table.to_pylist())
        yield from (f"{row['source']} line {row['line']}" for row in rows if row["reason"] == reason)


def _rise(reason: str, before: Manifest, plan: Plan, shards: Sequence[Shard], store: Store) -> str:
    now, then = summed(shards, "reasons")[reason], before.reasons.get(reason, 0)
    by = f", by {setting}" if (setting := _setting_behind(reason, plan.settings)) else ""
    some = some_of(list(islice(_rejected_as(reason, shards, store), 6)))
    return f" Records rejected as {reason} rose from {then:,} to {now:,}{by}: {some}."


def objection(
    before: Manifest, lost_from: Counter[str], plan: Plan, shards: Sequence[Shard], store: Store
) -> str | None:
    """Why the new build should not replace the published one."""
    counts, reasons = counts_of(shards), summed(shards, "reasons")
    settings, lost = plan.settings.publish, max(before.counts.kept - counts.kept, lost_from.total())
    risen = [reason for reason, _ in (reasons - Counter(before.reasons)).most_common()]
    if lost > settings.max_lost_share * before.counts.kept:
        where = _where_lost(lost_from, before, plan.inputs.values())
        why = _rise(risen[0], before, plan, shards, store) if risen else ""
        return f"{lost:,} of the {before.counts.kept:,} published documents would be lost.{where}{why}"
    old_share, new_share = fault_share(before.counts, before.reasons), fault_share(counts, reasons)
    if new_share - old_share > settings.max_rejection_rise:
        worst = max(reasons.keys() - set(_HARMLESS), key=lambda reason: reasons[reason] - before.reasons.get(reason, 0))
        why = _rise(worst, before, plan, shards, store) if worst in risen else ""
        return f"the share of rejected records rose from {old_share:.0%} to {new_share:.0%}, mostly as {worst}.{why}"
    return None


def lost_documents(published: Build, store: Store, cleaned: Sequence[Blob], runner: Runner) -> Counter[str]:
    """The published documents that a new build lacks, by the file that they came from.

    One that was edited, moved or outranked by a copy is not lost.
    """
    old = published.names("documents")
    files = [*((name, True) for name in old), *((blob, False) for blob in cleaned)]
    sizes = [_ROW_BYTES * published.manifest().counts.kept // len(old)] * len(files)
    identities = partial(_identities, published.folder, store)
    return sum(across_shards(runner, files, sizes, identities, _unmatched, last=_lost), Counter[str]())


def _identities(build: Path, store: Store, partition: Partition[File]) -> Routed:
    """A document has two keys: one of its id, and one of its place."""

    def read(file: File) -> pa.Table:
        name, is_old = file
        rows = read_shard(build / name if is_old else store.path(name), _IDENTITY)
        within = pc.coalesce(rows["source_id"], rows["line"].cast(pa.string()))
        place = hashes_of(pc.binary_join_element_wise(rows["source"], within, "\0"))
        keys = {"id": hashes_of(rows["doc_id"]), "place": place, "is_old": np.full(len(rows), is_old)}
        return pa.table(keys | {"source": rows["source"].dictionary_encode()})

    rows = pa.concat_tables(folder_at(build).each(read, partition.shards)).combine_chunks()
    partition.keep("sources", rows.select(["source"]))
    places = np.where(rows["is_old"], np.arange(len(rows)), _NEW)
    keys = pa.table({"key": np.concatenate([rows["id"], rows["place"]]), "row": np.tile(places, 2)})
    return partition.by_key(partition.with_origin(keys))


def _unmatched(_: Partition[File], rows: pa.Table) -> Routed:
    keys, is_new = rows["key"].to_numpy(), rows["row"].to_numpy() == _NEW
    return to_origins(rows.select(["row", "origin"]).filter(~among(keys, keys[is_new])))


def _lost(partition: Partition[File], unmatched: pa.Table) -> Counter[str]:
    rows = unmatched["row"].to_numpy()
    return Counter(partition.kept("sources")["source"].take(np.unique(rows[is_repeated(rows)])).to_pylist())
