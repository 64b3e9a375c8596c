"""Folders in S3."""

import errno
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import partial
from itertools import pairwise
from os.path import commonprefix
from typing import Any

from tsheg_schemas.storage.folder import Entry
from tsheg_schemas.storage.objects import Head, ObjectFolder

# Listing many objects in S3. Each page leads only to the next, so several ranges of names are listed at once.

_PAGE, _RANGES_AT_ONCE = 1000, 16
_END = "\U0010ffff"  # sorts after any prefix's keys

Request = Callable[..., dict[str, Any]]


def objects_below(request: Request, prefix: str) -> dict[str, Any]:
    """By key. `request` is ListObjectsV2 on the bucket."""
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
        answer = request(Prefix=prefix, Delimiter="", MaxKeys=_PAGE, **start)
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


_DELETED_AT_ONCE = 1000  # S3's limit


class S3Folder(ObjectFolder):
    note_keyword = "Metadata"

    def _object(self, name: str) -> dict[str, str]:
        return dict(zip(("Bucket", "Key"), self.address(name), strict=True))

    def _head(self, name: str) -> Head:
        about = self.filesystem.call_s3("head_object", **self._object(name))
        age = parsedate_to_datetime(about["ResponseMetadata"]["HTTPHeaders"]["date"]) - about["LastModified"]
        note = {field.lower(): value for field, value in about["Metadata"].items()}
        return Head(Entry(about["ContentLength"], about["ETag"].strip('"')), note, about["ETag"], age.total_seconds())

    def _get(self, name: str, **extent: int) -> bytes:
        """s3fs would first ask for the size."""
        return super()._get(name, max_concurrency=1, **extent)

    def files(self, below: str = "") -> dict[str, Entry]:
        bucket, key = self.address(below)
        request, top = partial(self.filesystem.call_s3, "list_objects_v2", Bucket=bucket), f"{key}/" if key else ""
        with suppress(FileNotFoundError):
            found = sorted(objects_below(request, top).items())
            return {key[len(top) :]: Entry(own["Size"], own["ETag"].strip('"')) for key, own in found if key[-1] != "/"}
        return {}

    def _objects(self, name: str) -> dict[str, Entry]:
        found = self.filesystem.find(self.key(name), detail=True).items()
        return {key: Entry(about["size"], about["ETag"].strip('"')) for key, about in found if about["type"] == "file"}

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
        for first in range(0, len(objects), _DELETED_AT_ONCE):
            request = {"Objects": objects[first : first + _DELETED_AT_ONCE], "Quiet": True}
            for refusal in self.filesystem.call_s3("delete_objects", Bucket=bucket, Delete=request).get("Errors", []):
                number = errno.EACCES if refusal["Code"] == "AccessDenied" else errno.EIO
                cause = refusal.get("Message") or refusal["Code"]
                raise OSError(number, f"not deleted: {cause.rstrip('.')}", f"s3://{bucket}/{refusal['Key']}")
