"""From what a user types to a path, and from a path to its kind of folder."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

from tsheg.errors import SettingsError
from tsheg_schemas.storage.clouds import AzureFolder, GcsFolder, S3Folder
from tsheg_schemas.storage.disk import DiskFolder
from tsheg_schemas.storage.folder import REQUESTS_AT_ONCE, Folder
from tsheg_schemas.storage.objects import ObjectFolder

_FOLDERS: dict[str, type[ObjectFolder]] = {"s3": S3Folder, "gs": GcsFolder, "abfs": AzureFolder}
_OTHER_NAMES = {"gcs": "gs", "az": "abfs", "abfss": "abfs"}  # DuckDB knows each by one name only
_EXTRAS = {"gs": ("gcsfs", "gcs"), "abfs": ("adlfs", "azure")}


def location(name: str | Path) -> Path:
    """A URL gives an object with the methods of a Path."""
    if not isinstance(name, str) or "://" not in name:
        return Path(name) if isinstance(name, str) else name
    given, _, rest = name.partition("://")
    scheme, bucket = _OTHER_NAMES.get(given.lower(), given.lower()), rest.partition("/")[0]
    if scheme == "abfs" and bucket.endswith(".core.windows.net"):
        raise SettingsError("write an Azure URL as abfs://CONTAINER/PATH, and set AZURE_STORAGE_ACCOUNT_NAME.")
    if "@" in bucket or (":" in bucket and "@" in rest) or (scheme == "abfs" and "sig=" in rest.partition("?")[2]):
        raise SettingsError("a URL may hold no credentials. Set them in the environment, as AWS_SECRET_ACCESS_KEY.")
    if scheme not in _FOLDERS:
        raise SettingsError(f"{given}:// is not a place that tsheg reads or writes. Use a path, s3:, gs: or abfs:.")
    _check_client(scheme)
    from fsspec.config import conf
    from upath import UPath

    # These would replace the user's own, such as a proxy.
    client = {"max_pool_connections": REQUESTS_AT_ONCE} | conf.get("s3", {}).get("config_kwargs", {})
    options: dict[str, Any] = {"config_kwargs": client} if scheme == "s3" else {}
    return cast(Path, UPath(f"{scheme}://{rest}", use_listings_cache=False, **options))


def _check_client(scheme: str) -> None:
    if scheme in _EXTRAS:
        client, extra = _EXTRAS[scheme]
        if not find_spec(client):
            raise SettingsError(f'{scheme}:// needs {client}. In tsheg\'s folder, run: pip install ".[{extra}]"')
    if scheme == "abfs":
        import fsspec

        try:
            fsspec.filesystem(scheme, use_listings_cache=False)
        except ValueError as error:
            raise SettingsError("set AZURE_STORAGE_ACCOUNT_NAME or a sound AZURE_STORAGE_CONNECTION_STRING.") from error


def is_remote(path: Path) -> bool:
    return not isinstance(path, Path)


def folder_at(path: Path) -> Folder:
    return object_folder(path) if is_remote(path) else DiskFolder(path)


def object_folder(path: Path) -> ObjectFolder:
    return _FOLDERS[cast(Any, path).protocol](path)


def absolute(path: Path) -> Path:
    return path if is_remote(path) else path.absolute()


def write_whole(path: Path, content: bytes | memoryview) -> None:
    folder_at(path.parent).write(path.name, content)
