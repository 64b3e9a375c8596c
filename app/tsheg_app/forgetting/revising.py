"""A build is never edited. A revision without the forgotten pages is put together beside it, and takes its place."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg.layers import LABELLED
from tsheg_app.build.publishing import add_manifest, add_report
from tsheg_app.operating.status import stored_status
from tsheg_pipelines.clean import shares
from tsheg_pipelines.segment.published import document_counts, document_rows, encoded_documents, sentence_counts
from tsheg_pipelines.takedown import NAMES, REASON, Memory, blank_rejects, with_blanks
from tsheg_schemas.manifest import Counts, Manifest
from tsheg_schemas.storage.build import Build, first_id, revised_id
from tsheg_schemas.storage.folder import Fence
from tsheg_schemas.storage.locations import folder_at
from tsheg_schemas.storage.output import Output
from tsheg_schemas.storage.shards import encode, read_shard, text_keys
from tsheg_schemas.storage.store import Shard, summed

_MADE_ANEW = ("report.html", "metrics.prom")


class Replacement:
    """A new folder for a build. It shares every file that is not changed."""

    def __init__(self, build: Build, output: Output) -> None:
        self.id, self._old, self._output = revised_id(build.folder.name), build, output
        self.folder = folder_at(output.staging(self.id))
        self._checksums: dict[str, str] = {}
        self._shared = {name: each for name, each in build.manifest().checksums.items() if name not in _MADE_ANEW}

    def change(self, files: Iterable[tuple[str, bytes | memoryview | None]]) -> None:
        """None takes a file away."""
        for name, content in files:
            self._shared.pop(name, None)
            if content is not None:
                self.folder.write(name, content)
                self._checksums[name] = hashlib.sha256(content).hexdigest()

    def take(self, name: str, source: Path, checksum: str) -> None:
        self._shared.pop(name, None)
        self.folder.share(source, name)
        self._checksums[name] = checksum

    def finish(self, manifest: Manifest, fence: Fence) -> None:
        for name, checksum in list(self._shared.items()):
            self.take(name, self._old.folder / name, checksum)
        checksums = dict(sorted(self._checksums.items()))
        manifest = manifest.model_copy(update={"id": self.id, "checksums": checksums, "sizes": {}})
        add_report(self.folder.path, manifest, self._output)
        fence()
        add_manifest(self.folder.path, manifest, self._output, stored_status(self._output))
        self._output.folder.settle(self.folder.path, f"builds/{self.id}")
        retire_replaced(self._output, fence)


def retire_replaced(output: Output, fence: Fence) -> None:
    """Of each build, only the latest revision stays."""
    latest = {first_id(name): name for name in output.ids()}
    if (current := output.current_id()) and latest.get(first_id(current), current) != current:
        output.point_to(latest[first_id(current)], fence)
    for name in set(output.ids()) - set(latest.values()):
        fence()
        output.delete(name)


class Revision:
    """A build's tables and counts, without the forgotten pages."""

    def __init__(self, build: Build, memory: Memory) -> None:
        self._memory, self._lost = memory, list[Shard]()
        self._shards = list(zip(build.shards("documents"), build.shards("sentences"), strict=True))
        self._gone = [memory.named(read_shard(path, NAMES)) for path, _ in self._shards]
        rejects = ((path, read_shard(path)) for path in build.shards("rejected"))
        self._rejects = {path: memory.among_rejects(rows) for path, rows in rejects}

    @property
    def changes_tables(self) -> bool:
        return any(gone.any() for gone in (*self._gone, *self._rejects.values()))

    @property
    def leaves_nothing(self) -> bool:
        return all(gone.all() for gone in self._gone)

    def files(self) -> Iterator[tuple[str, memoryview | None]]:
        """Those that differ from the build's, by name. One that goes has None."""
        heirs, removed = self._heirs(), []
        for (documents_file, sentences_file), gone in zip(self._shards, self._gone, strict=True):
            if gone.any():
                documents = read_shard(documents_file)
                removed.append(documents.filter(gone).select(["source", "line"]))
                self._lost.append(Shard(counts=document_counts(documents.filter(gone))))
                yield _name(documents_file), None if gone.all() else encoded_documents(documents.filter(~gone))
            if gone.any() or sentences_file in heirs:
                yield _name(sentences_file), self._sentences(sentences_file, gone, heirs.get(sentences_file, []))
        for number, (path, gone) in enumerate(self._rejects.items()):
            if gone.any() or (removed and not number):
                rows = read_shard(path)
                self._lost.append(Shard(counts={"reasons": Counter(rows["reason"].filter(gone).to_pylist())}))
                blanks = [] if number else [blank_rejects(each, rows.schema) for each in removed]
                yield _name(path), encode(pa.concat_tables([with_blanks(rows, gone), *blanks]))

    def _sentences(self, path: Path, gone: Array, heirs: list[int]) -> memoryview | None:
        rows = read_shard(path)
        lost, flags = gone[document_rows(rows)], rows["duplicate"].to_numpy().copy()
        totals = {"sentences": int(lost.sum()), "repeated_sentences": int(flags[lost].sum()) + len(heirs)}
        self._lost += [Shard(counts=sentence_counts(rows.filter(lost))), Shard(counts={"totals": totals})]
        flags[heirs] = False
        rows = rows.set_column(rows.column_names.index("duplicate"), "duplicate", [flags])
        return None if lost.all() else encode(rows.filter(~lost))

    def _heirs(self) -> dict[Path, list[int]]:
        """Where a forgotten sentence was the copy to use, the row that takes over: the one that a build would pick."""
        orphans, best = [], dict[str, tuple[str, int, Path]]()
        for (_, path), gone in zip(self._shards, self._gone, strict=True):
            if gone.any():
                rows = read_shard(path, ["index", "text", "duplicate"])
                orphans += rows["text"].filter(gone[document_rows(rows)] & ~rows["duplicate"].to_numpy()).chunks
        for (documents, path), gone in zip(self._shards, self._gone, strict=True) if orphans else ():
            rows = read_shard(path, ["index", "text"])
            owners, same = document_rows(rows).to_numpy(), pc.is_in(rows["text"], pa.concat_arrays(orphans))
            if len(found := np.flatnonzero(same.to_numpy() & ~gone[owners])):
                ranks = text_keys(read_shard(documents, ["text"])["text"]).take(owners[found]).to_pylist()
                for text, rank, row in zip(rows["text"].take(found).to_pylist(), ranks, found.tolist(), strict=True):
                    best[text] = min(best.get(text, claim := (rank, row, path)), claim)
        heirs: dict[Path, list[int]] = {}
        for _, row, path in best.values():
            heirs.setdefault(path, []).append(row)
        return heirs

    def recounted(self, manifest: Manifest) -> Manifest:
        """Once `files` has been gone through."""
        update = {}
        for field in ("reasons", "profiles", "removed", *(shape.counted_as for shape in LABELLED)):
            update[field] = dict((Counter(getattr(manifest, field)) - summed(self._lost, field)).most_common())
        read, kept = manifest.counts.read, manifest.counts.kept - sum(int(gone.sum()) for gone in self._gone)
        if unexplained := read - kept - sum(update["reasons"].values()):
            update["reasons"][REASON] = update["reasons"].get(REASON, 0) + unexplained
        update["totals"] = {name: each - summed(self._lost, "totals")[name] for name, each in manifest.totals.items()}
        if manifest.syllables_read:  # counted afresh, since a shard counts only its largest sites
            shards = zip(self._shards, self._gone, strict=True)
            left = (read_shard(path, shares.COLUMNS).filter(~gone) for (path, _), gone in shards)
            update |= shares.cut_totals([Shard(counts=shares.cut_counts(documents)) for documents in left])
        return manifest.model_copy(update=update | {"counts": Counts(read=read, kept=kept, rejected=read - kept)})


def _name(path: Path) -> str:
    return f"{path.parent.name}/{path.name}"
