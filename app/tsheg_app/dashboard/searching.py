"""The Concordance page: a query's lines, its statistics, and either as a download."""

import re
from typing import Any
from urllib.parse import quote

from flask import Response, abort, redirect, request
from werkzeug import Response as Answer

from tsheg.errors import InputError, SettingsError
from tsheg.layers import SPANS
from tsheg_app.dashboard.site import PAGE, Site, asked, changed, number, pages
from tsheg_app.search.attributes import ATTRIBUTES
from tsheg_app.search.concordance import Line, Note
from tsheg_app.search.corpus import LINK_TABLES, Filters, Searchable, side_of
from tsheg_app.search.narrowing import Narrowing, narrowing_of
from tsheg_app.search.queries import as_pattern, exactly
from tsheg_app.search.tables import TABLES, WITHOUT_QUERY, Question, rows_of, written

_TABS = {"lines": (), **TABLES}
_DOWNLOADS = {"csv": "text/csv", "tsv": "text/tab-separated-values"}
_NOT_IN_A_FILE_NAME = re.compile(r"[^\w་-\u0fbc]+")
_LONGEST_NAME = 60  # code points, of three bytes each at most


def _query() -> str:
    """Beside the box, `by` names an attribute, which saves typing the brackets."""
    return as_pattern(asked("q"), asked("by")) if asked("q") and asked("by") in ATTRIBUTES else asked("q")


def _filters() -> Filters:
    site, record, since, until, profile = map(asked, ("site", "record", "since", "until", "profile"))
    undated, repeats = bool(asked("undated")), bool(asked("with_repeats"))
    return Filters(
        site=site, record=record, since=since, until=until, undated=undated, profile=profile, with_repeats=repeats
    )


def _question(show: str) -> Question:
    """`of` may be left from another tab."""
    by = asked("of") if asked("of") in TABLES[show] else TABLES[show][0]
    return Question(show, _query(), by, (number("left", 5), number("right", 5)))


def _download(corpus: Searchable, show: str, to: str) -> Response:
    if show == "lines":
        content = written(Line._fields, corpus.lines(_query(), asked("sort"), **_filters()), to)
    else:
        table = _question(show).answer(corpus, _filters())
        content = written(table.column_names, rows_of(table), to)
    terms = [asked(name) for name in ("q", "site", "record", "since", "until", "profile")]
    terms += [narrowing_of(each).value for each in request.args.getlist("only")]
    about = _NOT_IN_A_FILE_NAME.sub("-", " ".join(terms[show == "keywords" :]))[:_LONGEST_NAME]
    name = f"{about.strip('-')}-{show}.{to}".lstrip("-")
    disposition = f"attachment; filename={show}.{to}; filename*=UTF-8''{quote(name)}"
    return Response(content, mimetype=_DOWNLOADS[to], headers={"Content-Disposition": disposition})


def _linked(notes: list[Note]) -> list[tuple[Note, str | None]]:
    return [
        (note, changed(undated="on") if note.undated else note.query and changed(q=note.query, by=None))
        for note in notes
    ]


def _lines(corpus: Searchable, start: int) -> dict[str, Any]:
    search = corpus.prepare(_query(), **_filters())
    lines = list(search.lines(start, start + PAGE, side_of(asked("sort"))))
    return {"total": search.total, "rows": lines, "notes": _linked(search.notes())}


def _table(corpus: Searchable, question: Question, start: int, only: list[Narrowing]) -> dict[str, Any]:
    if question.table == "keywords" or not question.query:  # then no matches were counted, or narrowed
        only = [each for each in only if each.kind == "in"]
    table, rows = question.answer(corpus, _filters()), []
    for row in table.slice(start, PAGE).to_pylist():
        query, narrowings = question.lines_behind(row)
        rows.append((row, changed(q=query, only=list(map(str, [*only, *narrowings])), show=None, of=None, by=None)))
    notes = _linked(question.notes(corpus, _filters()))
    return {"total": len(table), "rows": rows, "notes": notes, "names": table.column_names, "of": question.by}


def _commonest_texts(site: Site) -> dict[str, str]:
    """For each label of the spans whose texts are worth counting, a query for them."""
    manifest, shapes = site.build.manifest(), [shape for shape in SPANS if shape.counts_texts]
    return {label: exactly(shape.attribute, label) for shape in shapes for label in manifest.labels(shape)}


def concordance(site: Site) -> Answer | tuple[str, int]:
    """`only` narrows the lines to those behind a table's row, and holds until the query `narrowed` is changed."""
    if (show := asked("show") or "lines") not in _TABS:
        abort(400, f"Show one of: {', '.join(_TABS)}.")
    if "narrowed" in request.args:
        return redirect(changed(narrowed=None, **({} if asked("narrowed") == asked("q") else {"only": None})))
    start, only, results, problem = number("start"), list[Narrowing](), {}, None
    try:
        corpus = Searchable(site.build, only := list(map(narrowing_of, request.args.getlist("only"))))
        if asked("to") in _DOWNLOADS:
            return _download(corpus, show, asked("to"))
        if asked("q") or show in WITHOUT_QUERY:
            results = _lines(corpus, start) if show == "lines" else _table(corpus, _question(show), start, only)
    except (InputError, SettingsError) as error:
        problem = error
    page = site.page(
        "concordance",
        results=results,
        problem=problem,
        start=start,
        pages=pages(start, results.get("total", 0)),
        show=show,
        tabs=_TABS,
        link_tables=LINK_TABLES,
        attributes=list(ATTRIBUTES),
        only=only,
        commonest=_commonest_texts(site),
    )
    return page, 400 if problem else 200
