"""The output folder: claiming it, and publishing a build in one step."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from tsheg.errors import InputError, OutputError
from tsheg_schemas.cache import Cache
from tsheg_schemas.shards import atomically, sync

MARKER = ".tsheg"  # says that the folder is ours
_BUILD_ID = re.compile(r"\d{8}T\d{6}Z-[0-9a-f]+")


def is_output(folder: Path) -> bool:
    """Whether tsheg made this folder. A copy may have lost the marker, so a published build counts too."""
    if (folder / MARKER).is_file():
        return True
    with suppress(OSError, ValueError):
        published = (folder / "CURRENT").read_text().strip()
        return bool(_BUILD_ID.fullmatch(published)) and (folder / "builds" / published / "manifest.json").is_file()
    return False


def published_build(folder: Path) -> Path:
    """The build that an output folder publishes, or `folder` if it is a build itself."""
    current = folder / "CURRENT"
    build = folder / "builds" / current.read_text().strip() if current.is_file() else folder
    if not (build / "manifest.json").is_file():
        raise InputError(f"{folder}: holds no build. Make one with tsheg build.")
    return build.resolve()


@dataclass(frozen=True)
class Workspace:
    """Where one run keeps its files until they are published."""

    root: Path

    @property
    def scratch(self) -> Path:
        return self.root / "work" / "run"

    @property
    def build(self) -> Path:
        return self.scratch / "build"

    def staged(self, table: str, shard: str) -> Path:
        return self.build / table / f"{shard}.parquet"

    def temporary(self, kind: str, shard: str) -> Path:
        return self.scratch / kind / f"{shard}.parquet"

    def cache(self, stage: str, key: str) -> Cache:
        return Cache(self.root / "work" / stage / key)

    def publish(self, build_id: str) -> Path:
        """Readers follow CURRENT or the link beside it. Each changes in one rename, once the build is whole."""
        published = self.root / "builds" / build_id
        published.parent.mkdir(exist_ok=True)
        for folder in (self.build, *(path for path in self.build.iterdir() if path.is_dir())):
            sync(folder)
        self.build.rename(published)
        sync(published.parent)
        with atomically(self.scratch / "CURRENT") as pointer:
            pointer.write_text(build_id + "\n")
        (self.scratch / "CURRENT").replace(self.root / "CURRENT")
        with suppress(PermissionError, NotImplementedError):  # some file systems have no links
            (self.scratch / "current").symlink_to(Path("builds") / build_id)
            (self.scratch / "current").replace(self.root / "current")
        sync(self.root)
        return published


@contextmanager
def claim(root: Path) -> Iterator[Workspace]:
    """Hold the folder for one run. The lock dies with its process, so none is ever left to clean."""
    try:
        _check_ours(root)
        root.mkdir(parents=True, exist_ok=True)
        (root / MARKER).touch()
        lock = FileLock(root / "work" / "lock").acquire(blocking=False)
    except Timeout as error:
        raise OutputError(f"{root}: another build is writing here. Wait for it, or use another --out.") from error
    except OSError as error:
        raise OutputError(f"{root}: cannot be written: {error.strerror}.") from error
    workspace = Workspace(root.absolute())
    with lock:
        shutil.rmtree(workspace.scratch, ignore_errors=True)
        workspace.build.mkdir(parents=True)
        try:
            yield workspace
        finally:
            shutil.rmtree(workspace.scratch, ignore_errors=True)


def _check_ours(root: Path) -> None:
    if not root.exists():
        return
    if not root.is_dir():
        raise OutputError(f"{root}: is a file. Pass a new or empty folder as --out.")
    if is_output(root):
        link = root / "current"
        if link.exists() and not link.is_symlink():
            raise OutputError(f"{link}: is not the link that tsheg made. Move it away, and build again.")
    elif others := sorted(p.name for p in root.iterdir() if p.name[0] != "." and p.name != "lost+found"):
        raise OutputError(f"{root}: holds files that tsheg did not make ({others[0]}). Pass a new or empty folder.")
