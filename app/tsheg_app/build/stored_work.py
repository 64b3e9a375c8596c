"""What earlier runs left in the store: listing it, finding what can still serve, and deleting what is superseded."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg_pipelines.engine.hashes import distinct, hashes_of
from tsheg_pipelines.engine.runner import Runner
from tsheg_pipelines.engine.shuffle import grouped
from tsheg_schemas.job import Job
from tsheg_schemas.storage.cache import Cache, blobs_named, entries_of
from tsheg_schemas.storage.folder import Folder
from tsheg_schemas.storage.locations import folder_at, is_remote, object_folder
from tsheg_schemas.storage.store import Blob, Shard, Store, size_of

_LISTED_AT_ONCE = 5000  # shards; a bucket gives a thousand names for each request, one request after another
_PREFIXES = [f"{number:02x}" for number in range(256)]
_KEY_SHARE = 16  # a document's key in the shuffle is at most about a sixteenth of its rows in a blob


def listed(runner: Runner, top: Folder, folders: Sequence[str], shards: int) -> list[list[str]]:
    """The files in each folder. They are named by hashes, and there are about as many as `shards`."""
    if not is_remote(top.path) or shards <= _LISTED_AT_ONCE:
        return top.each(top.names, folders)
    places = [(name, prefix) for name in folders for prefix in _PREFIXES]
    found = iter(runner.each_file(places, partial(_names, top)))
    return [[name for _ in _PREFIXES for name in next(found)] for _ in folders]


def _names(top: Folder, where: tuple[str, str]) -> list[str]:
    return object_folder(top.path).names_starting(*where)


def earlier_work(job: Job, shards: Sequence[Shard], superseded: Sequence[str], runner: Runner) -> list[list[Shard]]:
    """For each of `shards`, what can serve it among the tasks with those keys."""
    reuses, found = job.stage.reuses, [list[Shard]() for _ in shards]
    if reuses and shards and (entries := list(filter(None, runner.each_file(superseded, job.cache.get)))):
        offers = [entry.shards[0] for entry in entries if reuses.held.name in entry.shards[0].blobs]
        blobs = [shard.blobs[reuses.wanted.name] for shard in shards]
        blobs += [offer.blobs[reuses.held.name] for offer in offers]
        sizes, keys = [size_of(blob) // _KEY_SHARE for blob in blobs], partial(_documents, job.cache.store)
        pairs = grouped(runner, list(enumerate(blobs)), sizes, keys, partial(_pairs, len(shards)))
        for shard, offer in sorted(set(chain(*pairs))):
            found[shard].append(offers[offer - len(shards)])
    return found


def _documents(store: Store, numbered: tuple[int, Blob]) -> pa.Table:
    """The hash only says where to look. A task takes rows by the whole key."""
    keys = hashes_of(pc.unique(store.read(numbered[1], ["text_key"])["text_key"]))
    return pa.table({"key": keys, "number": np.full(len(keys), numbered[0])})


def _pairs(shards: int, rows: pa.Table) -> list[tuple[int, int]]:
    """Each shard with the offers that hold a document of it. Offers are numbered after the shards."""
    needs, offers = (rows.filter(test(rows["number"], shards)) for test in (pc.less, pc.greater_equal))
    holders = offers["number"].take(pc.index_in(needs["key"], offers["key"]))
    pairs = distinct(pa.table({"shard": needs["number"], "offer": holders}).drop_null())
    return list(zip(*pairs.to_pydict().values(), strict=True))


def sweep(runner: Runner, store: Store, used: Mapping[Cache, Collection[str]], shards: int) -> None:
    """Of each kind of task in `used`, keep only those tasks. Then delete the blobs that no entry names."""
    entries, kinds = entries_of(store), {cache.name for cache in used}
    wanted = {cache.file(task) for cache, tasks in used.items() for task in tasks}
    keys = entries.each(lambda kind: [f"{kind}/{key}" for key in entries.names(kind)], entries.names())
    folders = list(chain(*keys))
    found = zip(folders, listed(runner, entries, folders, shards), strict=True)
    files = {f"{folder}/{name}" for folder, names in found for name in names}
    stale = {name for name in files - wanted if name.partition("/")[0] in kinds}
    runner.each_file(list(stale), entries.remove)
    named = set(chain(*runner.each_file(list(files - stale), partial(blobs_named, store))))
    runner.each_file(list(set(*listed(runner, store.blobs, [""], shards)) - named), store.blobs.remove)
    folder_at(store.folder).remove("receipts")  # where the first release kept its entries
