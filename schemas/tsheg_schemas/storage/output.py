"""The output folder: its builds, claiming it, and publishing in one step."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from tsheg.errors import DamagedError, InputError, OutputError
from tsheg.folders import remove_abandoned
from tsheg_schemas.manifest import Manifest
from tsheg_schemas.storage.build import BUILD_ID, MANIFEST, Build, first_id
from tsheg_schemas.storage.disk import PARTIAL
from tsheg_schemas.storage.folder import Fence, Folder
from tsheg_schemas.storage.locations import absolute, folder_at, location
from tsheg_schemas.storage.store import Store

MARKER = ".tsheg"  # says that the folder is ours
FORGETTING = ".forgetting"  # says that a `tsheg forget` has not finished
FORGOTTEN_PAGES = "forgotten.parquet"
TRACEBACK = "traceback.txt"
_NO_BUILD = "holds no build. Make one with tsheg build."


@dataclass(frozen=True)
class Output:
    root: Path

    @property
    def folder(self) -> Folder:
        return folder_at(self.root)

    @property
    def store(self) -> Store:
        return Store(absolute(self.root) / "work")

    @property
    def scratch(self) -> Path:
        """For one run alone."""
        return absolute(self.root) / "work" / "run"

    @property
    def exists(self) -> bool:
        """Whether tsheg made this folder. A copy may have lost the marker, so a published build counts too."""
        return self.folder.holds(MARKER) or self.current_id() in self.ids()

    @property
    def is_claimed(self) -> bool:
        return self.folder.is_locked(MARKER)

    def current_id(self) -> str | None:
        name = (self.folder.read("CURRENT") or b"").decode(errors="replace").strip()
        return name if BUILD_ID.fullmatch(name) else None

    def ids(self) -> list[str]:
        """The builds, oldest first. A folder with no manifest was never finished, unless it is the published one."""
        return [
            name
            for name in filter(BUILD_ID.fullmatch, self.folder.names("builds"))
            if self.folder.holds(f"builds/{name}/{MANIFEST}") or name == self.current_id()
        ]

    def builds(self) -> dict[str, Build]:
        return {name: Build(self.root / "builds" / name) for name in self.ids()}

    def manifests(self) -> dict[str, Manifest]:
        """Those that can be read, oldest first."""
        found = {}
        for name, build in self.builds().items():
            with suppress(DamagedError):
                found[name] = build.manifest()
        return found

    def published_manifest(self) -> Manifest | None:
        """None if no build is published, or if its manifest cannot be read."""
        with suppress(InputError, OutputError):
            return self.build().manifest()
        return None

    def build(self, name: str | None = None) -> Build:
        """By its id, or the start of it; the published one by default."""
        if not name and (current := self.current_id()):
            return Build(self.root / "builds" / current)
        ids = self.ids()
        if not name and ids:
            raise DamagedError(f"{self.root / 'CURRENT'}: missing or damaged. Build again, or roll back to {ids[-1]}.")
        if not name:
            raise InputError(f"{self.root}: {_NO_BUILD}")
        if len(found := [name] if name in ids else [each for each in ids if each.startswith(first_id(name))]) != 1:
            raise InputError(f"{self.root}: {name} names {len(found)} builds. The newest are: {', '.join(ids[-5:])}.")
        return Build(self.root / "builds" / found[0])

    def staging(self, build_id: str) -> Path:
        """Where a build grows. It is one only when its manifest is written."""
        return self.folder.staging(f"builds/{build_id}", self.scratch)

    def publish(self, build_id: str, fence: Fence) -> None:
        self.folder.settle(self.staging(build_id), f"builds/{build_id}")
        self.point_to(build_id, fence)

    def point_to(self, build_id: str, fence: Fence) -> None:
        """Readers follow CURRENT or the link beside it. Each changes in one step."""
        fence()
        self.folder.write("CURRENT", f"{build_id}\n".encode())
        self.folder.link("current", f"builds/{build_id}")

    def delete(self, build_id: str) -> None:
        """Without its manifest it is no build, and the next run clears away what a crash leaves of it."""
        self.folder.remove(f"builds/{build_id}/{MANIFEST}")
        self.folder.remove(f"builds/{build_id}")

    def withdraw(self, build_id: str, fence: Fence) -> None:
        """Delete a build even if it is the published one. Then none is."""
        fence()
        if build_id == self.current_id():
            self.folder.remove("current")
            self.folder.remove("CURRENT")
        self.delete(build_id)

    @contextmanager
    def claimed(self) -> Iterator[Fence]:
        """Hold the folder for one run."""
        self.check_ours()
        with self.folder.lock(MARKER, f"{self.root}: another build is writing here. Wait for it to end.") as fence:
            self._tidy()
            try:
                yield fence
            finally:
                with suppress(Exception):
                    fence()
                    folder_at(self.scratch).remove()

    def _tidy(self) -> None:
        """After any run that died."""
        folder_at(self.scratch).remove()
        remove_abandoned(Path(tempfile.gettempdir()))  # a build to an object store keeps its scratch files there
        for name in set(filter(BUILD_ID.fullmatch, self.folder.names("builds"))) - set(self.ids()):
            self.delete(name)
        for name in self.folder.names():
            if name.startswith(".") and name.endswith(PARTIAL):
                self.folder.remove(name)
        if current := self.current_id():
            self.folder.link("current", f"builds/{current}")

    def check_ours(self) -> None:
        if self.folder.holds(""):
            raise OutputError(f"{self.root}: is a file. Pass a new or empty folder as --out.")
        if self.exists:
            if not self.folder.can_link("current"):
                link = self.root / "current"
                raise OutputError(f"{link}: is not the link that tsheg made. Move it away, and build again.")
        elif others := [name for name in self.folder.names() if name[0] != "." and name != "lost+found"]:
            raise OutputError(
                f"{self.root}: holds files that tsheg did not make ({others[0]}). Pass a new or empty folder."
            )


def published_build(folder: Path) -> Path:
    """The build that an output folder publishes, or `folder` if it is a build itself."""
    build = folder if folder_at(folder).holds(MANIFEST) else Output(folder).build().folder
    return build.resolve()


def build_in(folder: str | Path, build_id: str | None) -> Build:
    """The build that a user means: the one that is named, or else the published one."""
    root = location(folder)
    return Output(root).build(build_id) if build_id else Build(published_build(root))


def existing_output(folder: str) -> Output:
    if not (output := Output(location(folder))).exists:
        raise InputError(f"{output.root}: {_NO_BUILD}")
    return output
