"""BPE codes and a tokenizer that a build takes as they are, so that a trained model's pieces stay put."""

import hashlib
from pathlib import Path

from tsheg.errors import SettingsError
from tsheg_pipelines.learn.documents import lists_among
from tsheg_schemas.manifest import PIECE_FILES, PINNED
from tsheg_schemas.stage import Request, Resource
from tsheg_schemas.storage.build import BUILD_ID, MANIFEST, Build
from tsheg_schemas.storage.locations import absolute, folder_at, location
from tsheg_schemas.storage.output import Output, published_build

_PUBLISHED = "published"
_NAME = "learn.pin_pieces"


def _load(request: Request) -> dict[str, bytes]:
    """By their names in a build."""
    output, files = request.output, dict[str, bytes]()
    for given in request.settings.learn.pin_pieces:
        if given == _PUBLISHED:  # the first build has nothing to keep yet
            files |= _latest_pieces(output)
        elif (
            found := _of_build(output.build(given), output)
            if BUILD_ID.fullmatch(given)
            else _at(location(given), output)
        ):
            files |= found
        else:
            raise SettingsError(f"{_NAME}: {given} has no bpe.codes and no tokenizer.json.")
    return files


def _latest_pieces(output: Output) -> dict[str, bytes]:
    """From the published build, or from the latest before it that did not skip them."""
    builds = [build for name, build in output.builds().items() if name <= (output.current_id() or "")]
    return next(filter(None, (_of_build(build, output) for build in reversed(builds))), {})


def _at(place: Path, output: Output) -> dict[str, bytes]:
    if folder_at(place).holds(MANIFEST) or Output(place).exists:
        return _of_build(Build(published_build(place)), output)
    if (content := folder_at(place.parent).read(place.name)) is not None:
        return {_kind_of(content, place): content}
    found = {name: folder_at(place).read(name.removeprefix("models/")) for name in PIECE_FILES}
    return {_kind_of(content, place): content for content in found.values() if content is not None}


def _kind_of(content: bytes, place: Path) -> str:
    codes, tokenizer, config = PIECE_FILES
    if content.lstrip().startswith(b"{"):
        return tokenizer if b'"model"' in content else config
    lines = content.strip().split(b"\n")[content.startswith(b"#version") :]
    if not lines or any(len(line.split()) != 2 for line in lines):
        raise SettingsError(f"{_NAME}: {place} holds neither subword-nmt's codes nor a tokenizer.json.")
    return codes


def _of_build(build: Build, output: Output) -> dict[str, bytes]:
    """A build of this same folder also says which documents they were learned from, for `tsheg forget`."""
    manifest = build.manifest()
    files = {name: build.file(name).read_bytes() for name in PIECE_FILES if name in manifest.checksums}
    if absolute(build.folder).resolve().parent == absolute(output.root).resolve() / "builds":
        lists = [lists_among(each.files) for each in manifest.learned.values() if set(each.files) & set(files)]
        for content in (build.file(name).read_bytes() for names in lists for name in names):
            files[f"{PINNED}-documents-{hashlib.sha256(content).hexdigest()[:16]}.parquet"] = content
    return files


PINNED_PIECES = Resource("pinned pieces", _load)
