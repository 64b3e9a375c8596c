"""Model-written pages, and archives of them."""

import io

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter


def page(body, head=""):
    return f"<!doctype html><html><head>{head}<title>མིང་།</title></head><body>{body}</body></html>"


def warc(responses, gzip=False, date="2026-01-01T00:00:00Z"):
    """Each response is a URL, a status, headers and a body. A request precedes it."""
    writer = WARCWriter(out := io.BytesIO(), gzip=gzip)
    for url, status, headers, body in responses:
        request = StatusAndHeaders("GET / HTTP/1.1", [], is_http_request=True)
        writer.write_record(writer.create_warc_record(url, "request", http_headers=request))
        http = StatusAndHeaders(status, list(headers.items()), "HTTP/1.1")
        headers = {"http_headers": http, "warc_headers_dict": {"WARC-Date": date}}
        writer.write_record(writer.create_warc_record(url, "response", io.BytesIO(body), len(body), **headers))
    return out.getvalue()


def wet(texts):
    writer = WARCWriter(out := io.BytesIO(), gzip=True)
    for url, body in ((url, text.encode()) for url, text in texts.items()):
        writer.write_record(writer.create_warc_record(url, "conversion", io.BytesIO(body), len(body), "text/plain"))
    return out.getvalue()
