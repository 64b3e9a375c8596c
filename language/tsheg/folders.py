"""A result that is a folder appears whole or not at all, and never over a user's files."""

import fcntl
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tsheg.errors import OutputError

_UNFINISHED = "tsheg-unfinished-"


def check_unused(folder: Path) -> None:
    if re.match(r"\w\w+:(/|$)", folder.as_posix()):  # it would quietly become a local folder named s3: or gs:
        raise OutputError("only a build can be written to a URL. Name a folder on a disk.")
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise OutputError(f"{folder}: already exists. Name a new folder.")


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder beside `folder`, and move it there if all goes well."""
    check_unused(folder)
    with scratch_folder(folder.absolute().parent) as staged:
        yield staged
        staged.replace(folder)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A temporary folder. It is locked while in use, so that one which a killed process left can be told apart."""
    parent.mkdir(parents=True, exist_ok=True)
    remove_abandoned(parent)
    outer = tempfile.TemporaryDirectory(prefix=_UNFINISHED, dir=parent, ignore_cleanup_errors=True)
    with outer as name, Path(name, "new lock").open("wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        Path(lock.name).rename(Path(name, "lock"))  # only now may others try it
        (files := Path(name, "files")).mkdir()  # the outer folder is closed to other users
        yield files


def remove_abandoned(parent: Path) -> None:
    for path in parent.glob(f"{_UNFINISHED}*/lock"):
        with suppress(OSError), path.open("r+b") as lock:  # it is in use, or another user's
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(path.parent)
