"""Records as table rows."""

import json
from typing import Any
from urllib.parse import urlsplit

from tsheg_pipelines.inputs.records import Broken, Record, mended
from tsheg_schemas.shards import key_of

EXCERPT = 1000  # code points of a rejected record's text that are kept


def record_row(record: Record, source: str) -> dict[str, Any]:
    source_id = _id_text(record.id)
    return {
        "doc_id": key_of([(source_id or "").encode(), record.text.encode()]),
        "source": source,
        "source_id": source_id,
        "site": _site({key.lower(): value for key, value in record.fields.items()}),
        "text": record.text,
        "metadata": json.dumps(record.fields, ensure_ascii=False),
        "line": record.line,
        "replaced_characters": record.replaced_characters,
    }


def broken_row(broken: Broken, source: str) -> dict[str, Any]:
    return {
        "source": source,
        "line": broken.line,
        "source_id": _id_text(broken.id),
        "reason": broken.reason,
        "detail": broken.detail,
        "text": mended(broken.text[:EXCERPT])[0],
    }


def _id_text(own_id: Any) -> str | None:
    return own_id if own_id is None or isinstance(own_id, str) else json.dumps(own_id, ensure_ascii=False)


def _site(fields: dict[str, Any]) -> str | None:
    """The URL's host, or else the record's `source`, which may itself be a URL."""
    url, source = (value if isinstance(value := fields.get(name), str) else "" for name in ("url", "source"))
    return _host(url if "//" in url else f"//{url}") or _host(source) or source or None


def _host(url: str) -> str | None:
    try:
        return urlsplit(url.strip()).hostname
    except ValueError:
        return None
