"""What all of the dashboard's pages share: the output folder, the request's fields, links and paging."""

from collections import defaultdict
from dataclasses import dataclass
from urllib.parse import urlencode

from flask import abort, request

from tsheg import Annotator
from tsheg_app.pages.rendering import FONT, render
from tsheg_pipelines.read.formats import source_name
from tsheg_schemas.storage.build import Build
from tsheg_schemas.storage.locations import absolute
from tsheg_schemas.storage.output import Output

PAGE = 40  # rows


def asked(name: str) -> str:
    return request.args.get(name, "").strip()


def number(name: str, default: int = 0) -> int:
    return min(max(request.args.get(name, default, int), 0), 2**53)


def decimal(name: str) -> float | None:
    if (value := request.args.get(name, None, float)) is None and asked(name):
        abort(400, f"{name}: {asked(name)!r} is not a number such as 0.45.")
    return value


def link(path: str, /, **fields: object) -> str:
    """It stays within the build that the page shows."""
    fields = {name: value for name, value in ({"build": asked("build")} | fields).items() if value not in ("", None)}
    return f"{path}?{urlencode(fields, doseq=True)}".rstrip("?")


def changed(**fields: object) -> str:
    """This page with other fields, from its first row."""
    kept = {name: [value for value in values if value] for name, values in request.args.lists()}
    return link(request.path, **kept | {"start": None} | fields)


def pages(start: int, total: int) -> dict[str, str]:
    """Links to other pages, by their `rel`."""
    last = max(total - 1, 0) // PAGE * PAGE
    starts = {"first": 0, "prev": max(min(start - PAGE, last), 0)} if start else {}
    starts |= {"next": start + PAGE, "last": last} if start + PAGE < total else {}
    return {name: changed(start=at) for name, at in starts.items()}


@dataclass(frozen=True)
class Site:
    output: Output
    annotator: Annotator

    @property
    def build(self) -> Build:
        return self.output.build(asked("build") or None)

    def page(self, template: str, **values: object) -> str:
        shown, current = asked("build"), self.output.current_id() or ""
        shared = {
            "asked": defaultdict(str, {name: asked(name) for name in request.args}),
            "here": request.path,
            "other_build": "" if current.startswith(shown) else shown,
            "corpus": source_name(absolute(self.output.root)).rstrip("/").rpartition("/")[2],
        }
        return render(template, **shared | values, link=link, changed=changed, font=f"/static/{FONT}")
