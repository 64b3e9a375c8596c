"""What differs between two builds, or between a build and the inputs as they are now."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from tsheg_pipelines.engine.hashes import hashes_of, is_repeated
from tsheg_pipelines.engine.runner import Runner, this_process
from tsheg_pipelines.engine.shuffle import grouped
from tsheg_schemas.manifest import Input, Manifest
from tsheg_schemas.storage.build import Build
from tsheg_schemas.storage.shards import read_shard

_SHOWN = 5


def input_changes(before: Iterable[Input], after: Iterable[Input]) -> dict[str, list[Any]]:
    old, new = ({each.path: each.content for each in side} for side in (before, after))
    gone: defaultdict[str, list[str]] = defaultdict(list)
    for path in sorted(old.keys() - new.keys(), reverse=True):
        gone[old[path]].append(path)
    renamed = {path: gone[new[path]].pop() for path in sorted(new.keys() - old.keys()) if gone[new[path]]}
    return {
        "added": sorted(new.keys() - old.keys() - renamed.keys()),
        "edited": sorted(path for path in old.keys() & new.keys() if old[path] != new[path]),
        "removed": sorted(path for paths in gone.values() for path in paths),
        "renamed": [[was, now] for now, was in renamed.items()],
    }


def value_changes(before: Mapping[str, Any], after: Mapping[str, Any], absent: Any = None) -> dict[str, list[Any]]:
    """Old and new for each value that differs. Nested names are joined with dots."""
    changes: dict[str, list[Any]] = {}
    for name in dict.fromkeys([*after, *before]):
        old, new = before.get(name, absent), after.get(name, absent)
        if isinstance(old, dict) and isinstance(new, dict):
            changes |= {f"{name}.{key}": pair for key, pair in value_changes(old, new, absent).items()}
        elif old != new:
            changes[name] = [old, new]
    return changes


def how_made(manifest: Manifest) -> dict[str, Any]:
    return manifest.settings | {"bundle": manifest.bundle, "tsheg_version": manifest.tsheg_version}


def _ids(folders: Sequence[Path], shard: tuple[int, str]) -> pa.Table:
    build, name = shard
    return pa.table({"key": hashes_of(read_shard(folders[build] / name, ["doc_id"])["doc_id"])})


def _documents_by_checksum(build: Build) -> dict[str, str]:
    checksums = build.manifest().checksums
    return {checksums[name]: name for name in build.names("documents")}


def _unpaired(rows: pa.Table) -> int:
    return int(np.count_nonzero(~is_repeated(rows["key"].to_numpy())))


def _in_one_only(before: Build, after: Build, runner: Runner) -> int:
    """How many documents only one build has. Each has an id once, so the shards that both have need not be read."""
    old, new = _documents_by_checksum(before), _documents_by_checksum(after)
    shards = [(0, old[checksum]) for checksum in old.keys() - new]
    shards += [(1, new[checksum]) for checksum in new.keys() - old]
    sizes = [16 * before.manifest().counts.kept // len(old)] * len(shards)
    return sum(grouped(runner, shards, sizes, partial(_ids, (before.folder, after.folder)), _unpaired))


def build_changes(before: Build, after: Build, new: Manifest, runner: Runner | None = None) -> dict[str, Any]:
    """`new` is the manifest of `after`, which may not be written yet."""
    old = before.manifest()
    both = (old.counts.kept + new.counts.kept - _in_one_only(before, after, runner or this_process())) // 2
    numbers = [each.model_dump(include={"counts", "reasons", "profiles", "totals"}) for each in (old, new)]
    return {
        "from": old.id,
        "to": new.id,
        "documents": {"added": new.counts.kept - both, "removed": old.counts.kept - both, "unchanged": both},
        "inputs": input_changes(old.inputs, new.inputs),
        "settings": value_changes(how_made(old), how_made(new)),
        "pieces": new.pieces_changed_since(old),
        "numbers": {
            name: pair for name, pair in value_changes(numbers[0], numbers[1], 0).items() if ".newly_" not in name
        },
    }


def some_of(names: Sequence[str]) -> str:
    return ", ".join(names[:_SHOWN]) + ", ..." * (len(names) > _SHOWN)


def described(changes: Mapping[str, Any]) -> Iterator[str]:
    if documents := changes.get("documents"):
        yield "Documents: {added:,} added, {removed:,} removed, {unchanged:,} unchanged".format_map(documents)
    for kind, paths in changes["inputs"].items():
        if names := [" to ".join(path) if kind == "renamed" else path for path in paths]:
            yield f"Inputs {kind} ({len(names):,}): {some_of(names)}"
    if pieces := changes.get("pieces"):
        yield f"Pieces changed: {' and '.join(pieces)}"
    for name, (old, new) in changes["settings"].items():
        yield f"{name}: {old!r} to {new!r}"
    for name, (old, new) in changes.get("numbers", {}).items():
        yield f"{name}: {old:,} to {new:,} ({new - old:+,})"
