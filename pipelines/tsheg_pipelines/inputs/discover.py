"""From files, folders and globs to a list of files, each once, in a fixed order."""

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tsheg.errors import InputError
from tsheg_pipelines.inputs.formats import KNOWN_KINDS, reader_for, source_name
from tsheg_schemas.output import is_output


class Discovered(NamedTuple):
    files: list[Path]
    skipped: list[str]  # of no known kind


def discover(inputs: Sequence[str]) -> Discovered:
    found: dict[Path, Path] = {}
    for name in inputs:
        if Path(name).is_file() and not reader_for(Path(name)):
            raise InputError(f"{name}: not a kind of file that tsheg reads ({KNOWN_KINDS}).")
        for path in (file for match in _matches(name) for file in _files_below(match)):
            real = Path(os.path.realpath(path))
            found[real] = min(found.get(real, path), path, key=lambda each: (not reader_for(each), each))
    paths = sorted(found.values())
    files = [path for path in paths if reader_for(path)]
    if not files:
        raise InputError(f"{', '.join(inputs)}: no files of a kind that tsheg reads ({KNOWN_KINDS}).")
    if missing := next((path for path in files if not path.is_file()), None):
        raise InputError(f"{source_name(missing)}: is a broken link, or not a regular file.")
    return Discovered(files, [source_name(path) for path in paths if not reader_for(path)])


def _matches(name: str) -> list[Path]:
    if name and Path(name).exists():
        return [Path(name)]
    # Unlike Path.glob, this takes absolute patterns.
    if matches := [Path(match) for match in glob.glob(name, recursive=True)]:  # noqa: PTH207
        return [path for path in matches if not any(is_output(folder) for folder in path.absolute().parents)]
    raise InputError(
        f"{name}: " + ("nothing matches this pattern." if glob.has_magic(name) else "no such file or folder.")
    )


def _files_below(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Hidden entries and tsheg's own output are not input. Links are followed, but not in circles."""
    if not path.is_dir():
        yield path
    elif not is_output(path) and path.resolve() not in above:
        try:
            entries = [entry for entry in path.iterdir() if not entry.name.startswith(".")]
        except OSError as error:
            raise InputError(f"{source_name(path)}: {error.strerror}.") from error
        for entry in entries:
            yield from _files_below(entry, (*above, path.resolve()))
