"""Folders in Azure Blob Storage. adlfs passes on no metadata and no condition, so its client is called for those."""

import asyncio
import errno
from collections.abc import Awaitable, Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any

from tsheg_schemas.storage.folder import Entry
from tsheg_schemas.storage.objects import Head, Note, ObjectFolder


def _entry(blob: Any) -> Entry:
    return Entry(blob.size, blob.etag.strip('"'))


def _is_folder(blob: Any) -> bool:
    """An account with a hierarchical namespace has a blob for each."""
    return "hdi_isfolder" in map(str.lower, blob.metadata or ())


class AzureFolder(ObjectFolder):
    def _ask(self, name: str, request: Callable[[Any, str], Awaitable[Any]]) -> Any:
        """`request` is given the container's client and the name within it."""
        from azure.core.exceptions import ResourceNotFoundError
        from fsspec.asyn import sync

        container, key = self.address(name)
        try:
            return sync(
                self.filesystem.loop, request, self.filesystem.service_client.get_container_client(container), key
            )
        except ResourceNotFoundError as error:
            raise FileNotFoundError(errno.ENOENT, error.reason, str(self.path / name)) from error

    def _head(self, name: str) -> Head:
        answers: list[Any] = []
        blob = self._ask(
            name, lambda client, key: client.get_blob_client(key).get_blob_properties(raw_response_hook=answers.append)
        )
        if _is_folder(blob):
            raise FileNotFoundError(name)
        age = parsedate_to_datetime(answers[-1].http_response.headers["Date"]) - blob.last_modified
        return Head(_entry(blob), blob.metadata, blob.etag, age.total_seconds())

    def _get(self, name: str, **extent: int) -> bytes:
        span = {"offset": extent["start"], "length": extent["end"] - extent["start"]} if extent else {}

        async def download(client: Any, key: str) -> bytes:
            return bytes(await (await client.download_blob(key, decompress=False, **span)).readall())

        return bytes(self._ask(name, download))

    def names_starting(self, below: str, prefix: str) -> list[str]:
        return [key.rpartition("/")[2] for key in self._level(f"{self.key(below)}/{prefix}")]

    def _level(self, top: str) -> list[str]:
        container, _, prefix = top.partition("/")

        async def walk(client: Any, _: str) -> list[str]:
            return [f"{container}/{each.name}" async for each in client.walk_blobs(prefix or None)]

        return list(self._ask("", walk))

    def _objects(self, name: str) -> dict[str, Entry]:
        async def listed(client: Any, key: str) -> dict[str, Entry]:
            return {
                f"{client.container_name}/{blob.name}": _entry(blob)
                async for blob in client.list_blobs(key or None, include=["metadata"])
                if (not key or f"{blob.name}/".startswith(f"{key}/")) and not _is_folder(blob)
            }

        return dict(self._ask(name, listed))

    def _upload(self, name: str, content: Any, **options: Any) -> str:
        return str(
            self._ask(name, lambda client, key: client.get_blob_client(key).upload_blob(content, **options))["etag"]
        )

    def _put(self, name: str, content: bytes | Path, note: Note) -> None:
        if isinstance(content, Path):
            with content.open("rb") as file:
                self._upload(name, file, metadata=note, overwrite=True)
        else:
            self._upload(name, content, metadata=note, overwrite=True)

    def write_if(self, name: str, content: bytes, tag: str | None) -> str | None:
        from azure.core import MatchConditions
        from azure.core.exceptions import ResourceExistsError, ResourceModifiedError

        condition = {"overwrite": True, "etag": tag, "match_condition": MatchConditions.IfNotModified} if tag else {}
        with suppress(ResourceExistsError, ResourceModifiedError):
            return self._upload(name, content, **condition)
        return None

    def share(self, source: Path, name: str) -> None:
        """The server may go on copying after it has answered, and adlfs would not wait for that."""
        url = self.filesystem.service_client.get_blob_client(*AzureFolder(source).address()).url

        async def copy(client: Any, key: str) -> str:
            status = (await (blob := client.get_blob_client(key)).start_copy_from_url(url))["copy_status"]
            while status == "pending":
                await asyncio.sleep(0.2)
                status = (await blob.get_blob_properties()).copy.status
            return str(status)

        if (status := self._ask(name, copy)) != "success":
            raise OSError(errno.EIO, f"not copied: {status}", str(self.path / name))
