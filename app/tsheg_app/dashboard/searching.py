"""The Concordance page: a query's lines, its statistics, and either as a download."""

from typing import Any

import pyarrow as pa
from flask import Response, abort

from tsheg.errors import InputError, SettingsError
from tsheg_app.dashboard.site import PAGE, Site, asked, number, pages
from tsheg_app.search.concordance import Line
from tsheg_app.search.corpus import LISTS, Filters, Searchable
from tsheg_app.search.counting import PARTS
from tsheg_app.search.queries import as_pattern
from tsheg_app.search.tables import rows_of, table_for, uses_of, written

_WAYS = {"lemma": ["lemma"], "tag": ["upos", "xpos"], "predicate": ["predicate", "headword"]}
_TABS = {
    "lines": (),
    "frequencies": LISTS,
    "distribution": PARTS,
    "collocations": LISTS,
    "arguments": (),
    "keywords": LISTS,
}
_WITHOUT_QUERY = ("frequencies", "keywords")
_DOWNLOADS = {"csv": "text/csv", "tsv": "text/tab-separated-values"}


def _query() -> str:
    """Beside the box, `by` saves typing the commonest patterns."""
    typed, way = asked("q"), asked("by")
    if (way, typed.lower()) == ("predicate", "negated"):
        return '[negated="true"]'
    return as_pattern(typed, *_WAYS[way]) if typed and way in _WAYS else typed


def _filters() -> Filters:
    site, since, until, profile = map(asked, ("site", "since", "until", "profile"))
    return Filters(site=site, since=since, until=until, profile=profile, with_repeats=bool(asked("with_repeats")))


def _download(corpus: Searchable, show: str, to: str) -> Response:
    if show == "lines":
        content = written(Line._fields, corpus.lines(_query(), asked("sort"), **_filters()), to)
    else:
        table = _table(corpus, show)
        content = written(table.column_names, rows_of(table), to)
    return Response(
        content, mimetype=_DOWNLOADS[to], headers={"Content-Disposition": f"attachment; filename={show}.{to}"}
    )


def _table(corpus: Searchable, show: str) -> pa.Table:
    return table_for(corpus, show, _query(), asked("of"), (number("left", 5), number("right", 5)), _filters())


def _results(corpus: Searchable, show: str, start: int) -> dict[str, Any]:
    if show == "lines":
        return corpus.search(_query(), start, PAGE, asked("sort"), **_filters())._asdict()
    table = _table(corpus, show)
    rows = table.slice(start, PAGE).to_pylist()
    uses = [uses_of(show, row, _query(), asked("of") or "word") for row in rows]
    return {"total": len(table), "names": table.column_names, "rows": list(zip(rows, uses, strict=True))}


def concordance(site: Site) -> Response | tuple[str, int]:
    if (show := asked("show") or "lines") not in _TABS:
        abort(400, f"Show one of: {', '.join(_TABS)}.")
    corpus, start, results, problem = Searchable(site.build), number("start"), {}, None
    try:
        if asked("to") in _DOWNLOADS:
            return _download(corpus, show, asked("to"))
        if asked("q") or show in _WITHOUT_QUERY:
            results = _results(corpus, show, start)
    except (InputError, SettingsError) as error:
        problem = error
    total = results.get("total", 0)
    values = {"results": results, "start": start, "pages": pages(start, start + PAGE < total, total)}
    page = site.page("concordance", **values, show=show, tabs=_TABS, ways=list(_WAYS), problem=problem)
    return page, 400 if problem else 200
