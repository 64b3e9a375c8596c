"""What earlier runs left in the store: listing it, and deleting what the published build has superseded."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from itertools import chain

from tsheg_pipelines.engine.runner import Runner
from tsheg_schemas.storage.cache import Cache, blobs_named, entries_of
from tsheg_schemas.storage.folder import Folder
from tsheg_schemas.storage.locations import folder_at, is_remote, object_folder
from tsheg_schemas.storage.store import Store

_LISTED_AT_ONCE = 5000  # shards; a bucket gives a thousand names for each request, one request after another
_PREFIXES = [f"{number:02x}" for number in range(256)]


def listed(runner: Runner, top: Folder, folders: Sequence[str], shards: int) -> list[list[str]]:
    """The files in each folder. They are named by hashes, and there are about as many as `shards`."""
    if not is_remote(top.path) or shards <= _LISTED_AT_ONCE:
        return top.each(top.names, folders)
    places = [(name, prefix) for name in folders for prefix in _PREFIXES]
    found = iter(runner.each_file(places, partial(_names, top)))
    return [[name for _ in _PREFIXES for name in next(found)] for _ in folders]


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


def _names(top: Folder, where: tuple[str, str]) -> list[str]:
    return object_folder(top.path).names_starting(*where)
