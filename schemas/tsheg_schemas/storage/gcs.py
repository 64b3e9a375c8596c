"""Folders in Google Cloud Storage."""

import json
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any

from tsheg_schemas.storage.folder import Entry
from tsheg_schemas.storage.objects import Head, ObjectFolder


def _entry(about: dict[str, Any]) -> Entry:
    """An object that was put together from parts has no MD5."""
    return Entry(int(about["size"]), about.get("md5Hash") or about["generation"])


class GcsFolder(ObjectFolder):
    def _head(self, name: str) -> Head:
        headers, content = self.filesystem.call("GET", "b/{}/o/{}", *self.address(name))
        about = json.loads(content)
        age = parsedate_to_datetime(headers["Date"]) - datetime.fromisoformat(about["updated"])
        return Head(_entry(about), about.get("metadata") or {}, about["generation"], age.total_seconds())

    def _get(self, name: str, **extent: int) -> bytes:
        """Google sends the stored bytes to a client that accepts gzip, but gcsfs's usual session would unpack them."""
        options = self.filesystem.storage_options
        session = options.get("session_kwargs", {}) | {"auto_decompress": False}
        verbatim = type(self.filesystem)(**options | {"session_kwargs": session})  # fsspec keeps it for the next call
        return bytes(verbatim.cat_file(self.key(name), **extent))

    def _objects(self, name: str) -> dict[str, Entry]:
        found = self.filesystem.find(self.key(name), detail=True).items()
        return {key: _entry(about) for key, about in found if about["type"] == "file"}

    def write_if(self, name: str, content: bytes, tag: str | None) -> str | None:
        """gcsfs's own conditional write does not tell the new generation."""
        (bucket, key), uploads = self.address(name), self.filesystem.base.replace("/storage/v1", "/upload/storage/v1")
        query = {"uploadType": "media", "name": key, "ifGenerationMatch": tag or "0"}
        with suppress(FileExistsError):
            about = self.filesystem.call("POST", f"{uploads}b/{bucket}/o", data=content, json_out=True, **query)
            return str(about["generation"])
        return None
