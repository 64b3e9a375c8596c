"""What differs among the object stores: S3, Google Cloud Storage and Azure Blob Storage."""

import asyncio
import errno
import json
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import partial
from itertools import pairwise
from os.path import commonprefix
from pathlib import Path
from typing import Any

from tsheg_schemas.storage.folder import Entry
from tsheg_schemas.storage.objects import Head, Metadata, ObjectFolder

PAGE_SIZE = 1000  # the most keys that S3 lists or deletes in one request
_RANGES_AT_ONCE = 16
_END = "\U0010ffff"  # sorts after any prefix's keys

Request = Callable[..., dict[str, Any]]


def _entry(size: int, etag: str) -> Entry:
    return Entry(size, etag.strip('"'))


class S3Folder(ObjectFolder):
    metadata_keyword = "Metadata"

    def _object(self, name: str) -> dict[str, str]:
        return dict(zip(("Bucket", "Key"), self.address(name), strict=True))

    def _head(self, name: str) -> Head:
        about = self.filesystem.call_s3("head_object", **self._object(name))
        age = parsedate_to_datetime(about["ResponseMetadata"]["HTTPHeaders"]["date"]) - about["LastModified"]
        metadata = {field.lower(): value for field, value in about["Metadata"].items()}
        return Head(_entry(about["ContentLength"], about["ETag"]), metadata, about["ETag"], age.total_seconds())

    def _get(self, name: str, **extent: int) -> bytes:
        """s3fs would first ask for the size."""
        return super()._get(name, max_concurrency=1, **extent)

    def files(self, below: str = "") -> dict[str, Entry]:
        bucket, key = self.address(below)
        request, top = partial(self.filesystem.call_s3, "list_objects_v2", Bucket=bucket), f"{key}/" if key else ""
        with suppress(FileNotFoundError):
            found = sorted(_objects_below(request, top).items())
            return {key[len(top) :]: _entry(about["Size"], about["ETag"]) for key, about in found if key[-1] != "/"}
        return {}

    def _objects(self, name: str) -> dict[str, Entry]:
        found = self.filesystem.find(self.key(name), detail=True).items()
        return {key: _entry(about["size"], about["ETag"]) for key, about in found if about["type"] == "file"}

    def write_if(self, name: str, content: bytes, tag: str | None) -> str | None:
        condition = {"IfMatch": tag} if tag else {"IfNoneMatch": "*"}
        try:
            return str(self.filesystem.call_s3("put_object", Body=content, **self._object(name), **condition)["ETag"])
        except OSError as error:
            status = getattr(error.__cause__, "response", {}).get("ResponseMetadata", {}).get("HTTPStatusCode")
            if isinstance(error, FileExistsError) or status in (409, 412):
                return None
            raise

    def _delete(self, keys: list[str]) -> None:
        bucket, objects = self.address()[0], [{"Key": key.partition("/")[2]} for key in keys]
        for first in range(0, len(objects), PAGE_SIZE):
            request = {"Objects": objects[first : first + PAGE_SIZE], "Quiet": True}
            for refusal in self.filesystem.call_s3("delete_objects", Bucket=bucket, Delete=request).get("Errors", []):
                number = errno.EACCES if refusal["Code"] == "AccessDenied" else errno.EIO
                cause = refusal.get("Message") or refusal["Code"]
                raise OSError(number, f"not deleted: {cause.rstrip('.')}", f"s3://{bucket}/{refusal['Key']}")


def _objects_below(request: Request, prefix: str) -> dict[str, Any]:
    """By key. `request` is ListObjectsV2 on the bucket.

    Each page leads only to the next, so several ranges of names are listed at once.
    """
    found: dict[str, Any] = {}
    ranges = [("", _END)]  # after one key, and up to another
    with ThreadPoolExecutor(_RANGES_AT_ONCE) as threads:
        while ranges:
            listed, ranges = ranges, []
            pages = threads.map(partial(_page, request, prefix), [after for after, _ in listed])
            for (_, until), (page, has_more) in zip(listed, pages, strict=True):
                found |= {key: about for key, about in page.items() if key <= until or until == _END}
                if has_more and ((last := max(page)) < until or until == _END):
                    marks = _marks(list(page), len(prefix), until) if len(listed) < _RANGES_AT_ONCE else []
                    ranges += pairwise([last, *marks, until])
    return found


def _page(request: Request, prefix: str, after: str) -> tuple[dict[str, Any], bool]:
    """It goes on past an empty page, and to the end where keys come in no order, as in a directory bucket."""
    page: dict[str, Any] = {}
    start = {"StartAfter": after} if after else {}
    while True:
        answer = request(Prefix=prefix, Delimiter="", MaxKeys=PAGE_SIZE, **start)
        page |= {about["Key"]: about for about in answer.get("Contents", [])}
        if not answer["IsTruncated"] or (page and list(page) == sorted(page)):
            return page, answer["IsTruncated"]
        start = {"ContinuationToken": answer["NextContinuationToken"]}


def _marks(keys: list[str], fixed: int, until: str) -> list[str]:
    """Where later pages may start, if names go on as this page's do: after 0041999 come 0042, 0043 and so on."""
    last, shared = keys[-1], len(commonprefix([keys[0], keys[-1]]))  # noqa: RUF071, since keys are not paths
    signs = sorted({sign for key in keys for sign in key[shared : shared + 2] if sign.isalnum()})
    for at in range(max(shared - 1, fixed), fixed - 1, -1):
        marks = [mark for sign in signs if last < (mark := last[:at] + sign) < until]
        if marks and last[at : at + 1].isalnum():
            return marks
    return []


def _gcs_entry(about: dict[str, Any]) -> Entry:
    """An object that was put together from parts has no MD5."""
    return Entry(int(about["size"]), about.get("md5Hash") or about["generation"])


class GcsFolder(ObjectFolder):
    def _head(self, name: str) -> Head:
        headers, content = self.filesystem.call("GET", "b/{}/o/{}", *self.address(name))
        about = json.loads(content)
        age = parsedate_to_datetime(headers["Date"]) - datetime.fromisoformat(about["updated"])
        return Head(_gcs_entry(about), about.get("metadata") or {}, about["generation"], age.total_seconds())

    def _get(self, name: str, **extent: int) -> bytes:
        """Google sends the stored bytes to a client that accepts gzip, but gcsfs's usual session would unpack them."""
        options = self.filesystem.storage_options
        session = options.get("session_kwargs", {}) | {"auto_decompress": False}
        verbatim = type(self.filesystem)(**options | {"session_kwargs": session})  # fsspec keeps it for the next call
        return bytes(verbatim.cat_file(self.key(name), **extent))

    def _objects(self, name: str) -> dict[str, Entry]:
        found = self.filesystem.find(self.key(name), detail=True).items()
        return {key: _gcs_entry(about) for key, about in found if about["type"] == "file"}

    def write_if(self, name: str, content: bytes, tag: str | None) -> str | None:
        """gcsfs's own conditional write does not tell the new generation."""
        (bucket, key), uploads = self.address(name), self.filesystem.base.replace("/storage/v1", "/upload/storage/v1")
        query = {"uploadType": "media", "name": key, "ifGenerationMatch": tag or "0"}
        with suppress(FileExistsError):
            about = self.filesystem.call("POST", f"{uploads}b/{bucket}/o", data=content, json_out=True, **query)
            return str(about["generation"])
        return None


def _is_folder(blob: Any) -> bool:
    """An account with a hierarchical namespace has a blob for each."""
    return "hdi_isfolder" in map(str.lower, blob.metadata or ())


class AzureFolder(ObjectFolder):
    """adlfs passes on no metadata and no condition, so Azure's own client is called for those."""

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
        return Head(_entry(blob.size, blob.etag), blob.metadata, blob.etag, age.total_seconds())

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
                f"{client.container_name}/{blob.name}": _entry(blob.size, blob.etag)
                async for blob in client.list_blobs(key or None, include=["metadata"])
                if (not key or f"{blob.name}/".startswith(f"{key}/")) and not _is_folder(blob)
            }

        return dict(self._ask(name, listed))

    def _upload(self, name: str, content: Any, **options: Any) -> str:
        return str(
            self._ask(name, lambda client, key: client.get_blob_client(key).upload_blob(content, **options))["etag"]
        )

    def _put(self, name: str, content: bytes | Path, metadata: Metadata) -> None:
        if isinstance(content, Path):
            with content.open("rb") as file:
                self._upload(name, file, metadata=metadata, overwrite=True)
        else:
            self._upload(name, content, metadata=metadata, overwrite=True)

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
