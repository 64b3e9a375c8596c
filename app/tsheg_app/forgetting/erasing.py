"""Taking all that is remembered as forgotten out of an output folder. Each step may be killed and done again."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from tsheg_app.forgetting.finding import Inventory
from tsheg_app.forgetting.revising import Replacement, Revision
from tsheg_app.operating.status import stored_status, write_metrics
from tsheg_pipelines.learn.documents import lists_among
from tsheg_pipelines.learn.learner_stages import BPE
from tsheg_pipelines.takedown import NAMES, Memory
from tsheg_schemas.manifest import PINNED
from tsheg_schemas.storage.build import Build
from tsheg_schemas.storage.cache import keep_only
from tsheg_schemas.storage.folder import Fence
from tsheg_schemas.storage.output import TRACEBACK, Output
from tsheg_schemas.storage.shards import read_shard


class Erasure:
    """What holds no record, as a model or a list of words, stays only if it is known to come from harmless ones."""

    def __init__(self, inventory: Inventory, memory: Memory) -> None:
        self._inventory, self._memory = inventory, memory
        tables = (read_shard(path, NAMES) for path in (*inventory.documents, *inventory.stored))
        self._harmless = pc.unique(_strings(rows["doc_id"].filter(~memory.named(rows)) for rows in tables))
        # A record that no build has may be a scrap of any page: a split that began inside one took its lines for rows.
        tables = (read_shard(path, ["doc_id"]) for path in (*inventory.documents, *inventory.rejected))
        built = _strings(column for rows in tables for column in rows.columns)
        self._built = self._harmless.filter(pc.is_in(self._harmless, built))

    def suspect_models(self, build: Build) -> list[str]:
        """They may have been learned long ago, from a page that no build holds any more."""
        lists = {kind: build.files(lists_among(each.files)) for kind, each in build.manifest().learned.items()}
        suspects = [
            kind
            for kind, paths in lists.items()
            if not all(_all_in(read_shard(path)["doc_id"], self._harmless) for path in paths)
        ]
        # Pinned pieces stand in for those of the BPE stage, which must then be learned in their place.
        return sorted({*suspects, *({BPE.name} & lists.keys() if PINNED in suspects else ())})

    def touched_builds(self) -> list[str]:
        return [
            name
            for name, build in self._inventory.builds.items()
            if self.suspect_models(build) or Revision(build, self._memory).changes_tables
        ]

    def run(self, output: Output, fence: Fence) -> None:
        """The published build comes first, since it is the one that is being read."""
        current = output.current_id()
        for build in sorted(self._inventory.builds.values(), key=lambda each: each.folder.name != current):
            self._erase_from(build, output, fence)
        for name in self._inventory.damaged:
            output.withdraw(name, fence)
        fence()
        keep_only(output.store, self._harmless_blobs(output))
        output.folder.remove(TRACEBACK)
        if (status := stored_status(output)).error:  # it may quote a record
            (status := status.model_copy(update={"error": "the cause was erased by tsheg forget"})).save(output)
        write_metrics(output, status)

    def _erase_from(self, build: Build, output: Output, fence: Fence) -> None:
        revision, suspects, manifest = Revision(build, self._memory), self.suspect_models(build), build.manifest()
        if revision.leaves_nothing:
            output.withdraw(build.folder.name, fence)
        elif revision.changes_tables or suspects:
            replacement = Replacement(build, output)
            replacement.change(revision.files())
            learned = {kind: each for kind, each in manifest.learned.items() if kind not in suspects}
            # Both kinds bring a vocabulary, and it may be the suspect's.
            lost = {name for kind in suspects for name in manifest.learned[kind].files}
            replacement.change((name, None) for name in lost)
            for kind, each in learned.items():
                learned[kind] = each.model_copy(update={"files": sorted(set(each.files) - lost)})
            replacement.finish(revision.recounted(manifest).model_copy(update={"learned": learned}), fence)

    def _harmless_blobs(self, output: Output) -> set[str]:
        """Work is traced to its documents by their ids, or by the keys of their texts."""
        store, blobs = output.store, self._inventory.blobs
        linking = (store.read(blob, ["doc_id", "text_key"]) for blob in blobs if {"doc_id", "text_key"} <= blobs[blob])
        keys = _strings(rows["text_key"].filter(pc.is_in(rows["doc_id"], self._built)) for rows in linking)
        traces = {"doc_id": self._built, "text_key": keys}

        def is_harmless(blob: str) -> bool:
            column = next((name for name in traces if name in blobs[blob]), None)
            if column is None or {"reason", "text"} <= blobs[blob]:  # a reject may be a copy under a harmless id
                return False
            return _all_in(store.read(blob, [column])[column], traces[column])

        return set(filter(is_harmless, blobs))


def _strings(columns: Iterable[pa.ChunkedArray]) -> pa.ChunkedArray:
    return pa.chunked_array([chunk for column in columns for chunk in column.chunks], pa.string())


def _all_in(values: pa.ChunkedArray, known: pa.Array | pa.ChunkedArray) -> bool:
    return bool(pc.all(pc.is_in(values, known), min_count=0).as_py())
