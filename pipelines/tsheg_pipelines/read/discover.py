"""From files, folders, globs and URLs to a list of files, each once, in a fixed order."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from tsheg.errors import InputError
from tsheg_pipelines.read.formats import KNOWN_KINDS, is_hidden, kind_of, source_name
from tsheg_pipelines.read.input_file import InputFile, local_file, object_at, remote_file
from tsheg_schemas.storage.folder import REQUESTS_AT_ONCE, Entry
from tsheg_schemas.storage.locations import folder_at, is_remote, location
from tsheg_schemas.storage.output import MARKER, Output

_URL_PATTERN = re.compile(r"(\w+://[^*?\[]+)/([^/]*[*?\[].*)")  # a folder, and a glob below it


class Discovered(NamedTuple):
    files: list[InputFile]
    skipped: list[str]  # of no known kind


def discover(inputs: Sequence[str], aligned: bool = False) -> Discovered:
    if aligned:
        return Discovered(_two_files(inputs), [])
    urls = [url for url in map(location, inputs) if is_remote(url)]
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as threads:
        objects = {url: entry for found in threads.map(remote_objects, urls) for url, entry in found.items()}
    paths = _each_once([name for name in inputs if not is_remote(location(name))])
    known = {name: bool(kind_of(name)) for name in sorted([*paths, *objects])}
    for name in inputs:
        if not kind_of(given := location(name)) and (str(given) in objects if is_remote(given) else given.is_file()):
            hint = " For two files that are aligned by line, pass --aligned." if len(inputs) == 2 else ""
            raise InputError(f"{name}: not a kind of file that tsheg reads ({KNOWN_KINDS}).{hint}")
    if not any(known.values()):
        raise InputError(f"{', '.join(inputs)}: no files of a kind that tsheg reads ({KNOWN_KINDS}).")
    here = str(Path.cwd()) if any(path[0] != "/" for path in paths) else ""
    return Discovered(
        [
            remote_file(name, objects[name]) if name in objects else local_file(name, here)
            for name in filter(known.get, known)
        ],
        [source_name(name) for name in known if not known[name]],
    )


def _two_files(inputs: Sequence[str]) -> list[InputFile]:
    """In the order given, and whatever their extensions."""
    files = []
    for name in inputs:
        if is_remote(url := location(name)):
            files += [remote_file(*found) for found in remote_objects(url).items()]
        else:
            files += [local_file(found.path, str(Path.cwd())) for found in local_files(name)]
    if len(files) != 2 or files[0].place == files[1].place:
        raise InputError(f"{', '.join(inputs)}: --aligned takes two files, the Tibetan and its translation.")
    if faulty := next((file for file in files if file.fault), None):
        raise InputError(f"{faulty.source}: {faulty.fault}.")
    return files


def _each_once(names: Sequence[str]) -> list[str]:
    """Of a file's several paths, the first that tells its kind."""
    paths: dict[str, str] = {}
    for path, real, _ in (each for name in names for each in local_files(name)):
        if (other := paths.setdefault(real, path)) != path:
            paths[real] = min(other, path, key=lambda each: (not kind_of(each), each))
    return list(paths.values())


class Found(NamedTuple):
    """Paths are text here, since pathlib would take most of the time that many small files need."""

    path: str
    real: str  # with no link in it
    is_folder: bool


def local_files(name: str) -> Iterator[Found]:
    """Those that a name or a glob stands for on a disk. Links are followed, and each folder is entered once."""
    if name and Path(name).exists():
        paths = [Path(name)]
    elif glob.has_magic(name) and (paths := sorted(_matches(name))):
        folders = {path.parent for path in paths}
        ours = {up for up in {up for each in folders for up in _upwards(each)} if Output(up).exists}
        paths = [path for path in paths if not ours or ours.isdisjoint(_upwards(path.parent))]
    else:
        raise InputError(
            f"{name}: " + ("nothing matches this pattern." if glob.has_magic(name) else "no such file or folder.")
        )
    return (each for each in _tree(paths) if not each.is_folder)


def _upwards(folder: Path) -> list[Path]:
    return [folder.absolute(), *folder.absolute().parents]


def _matches(pattern: str) -> set[Path]:
    """`glob` itself would follow `**` round a circle of links. Unlike Path.glob, it takes absolute patterns."""
    parts = pattern.split("/")
    if "**" not in parts:
        return {Path(match) for match in glob.glob(pattern)}  # noqa: PTH207
    above, below = parts[: parts.index("**")], "/".join(parts[parts.index("**") + 1 :])
    folders = [each.path for each in _tree(sorted(_matches("/".join([*above, "."])))) if each.is_folder]
    return {match for folder in folders for match in _matches(f"{glob.escape(folder)}/{below}")}


def _tree(roots: list[Path]) -> Iterator[Found]:
    todo, seen = [_followed(str(root)) for root in reversed(roots)], set()
    while todo:
        if not (found := todo.pop()).is_folder:
            yield found
        elif found.real not in seen:
            seen.add(found.real)
            try:
                below = _below(found)
            except OSError as error:
                raise InputError(f"{source_name(found.path)}: {error.strerror}.") from error
            if below is not None:
                yield found
                todo += sorted(below, key=lambda each: f"{each.path}/", reverse=True)


def _followed(path: str) -> Found:
    return Found(path, os.path.realpath(path), os.path.isdir(path))  # noqa: PTH112, which raises where it may not look


def _below(folder: Found) -> list[Found] | None:
    """Hidden entries are not input, and nor is tsheg's own output, for which this is None."""
    with os.scandir(folder.path) as listing:
        entries = {entry.name: entry for entry in listing}
    if (MARKER in entries or "CURRENT" in entries) and Output(Path(folder.path)).exists:
        return None
    path, real = "" if folder.path == "." else f"{folder.path.rstrip('/')}/", f"{folder.real.rstrip('/')}/"
    return [
        _followed(path + name) if entry.is_symlink() else Found(path + name, real + name, entry.is_dir())
        for name, entry in entries.items()
        if not is_hidden(name)
    ]


def remote_objects(given: Path) -> dict[str, Entry]:
    """By URL, as a listing describes them. Hidden entries and tsheg's own output are not input."""
    if entry := object_at(given):
        return {str(given): entry}
    entries = folder_at(top := given).files()
    below = {name: name for name in entries}
    if not below and (parts := _URL_PATTERN.fullmatch(str(given).rstrip("/"))):
        entries = folder_at(top := location(parts[1])).files()
        below = dict(_matching(parts[2], entries))
    if not below:
        raise InputError(f"{given}: no such object, or nothing below it.")
    url, outputs = str(top).rstrip("/"), _outputs(entries)
    names = (name for name, rest in below.items() if "/." not in f"/{rest}" and not name.startswith(outputs))
    return {f"{url}/{name}": entries[name] for name in names}


def _outputs(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(name.removesuffix(MARKER) for name in names if name.rpartition("/")[2] == MARKER)


def _matching(pattern: str, names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each that matches, or lies in a folder that does, with the rest of its name.

    fsspec's own glob would pass over a folder whose listing fails.
    """
    from fsspec.utils import glob_translate

    matches = re.compile(glob_translate(pattern)).match
    for name in names:
        if root := next(filter(matches, accumulate(name.split("/"), "{}/{}".format)), None):
            yield name, name.removeprefix(root)
