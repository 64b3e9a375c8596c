"""The pages about texts: documents, rejects, what happened to a page, and annotating pasted text."""

from flask import abort, request

from tsheg.rows import sentence_of
from tsheg_app.dashboard.site import PAGE, Site, asked, number, pages
from tsheg_app.records.differences import differences
from tsheg_app.records.fates import COPIES, fates
from tsheg_app.records.tables import Row, opened

LONGEST_PASTE = 20_000  # code points; a page of more is too slow to draw


def annotate(site: Site) -> tuple[str, int]:
    """Text that is too long comes back whole, to be shortened."""
    text, profile = request.form.get("text", "").replace("\r\n", "\n"), request.form.get("profile", "auto")
    document = site.annotator.annotate(text, profile=profile) if 0 < len(text) <= LONGEST_PASTE else None
    page = site.page("annotate", text=text, profile=profile, document=document, longest=LONGEST_PASTE, other_build="")
    return page, 413 if len(text) > LONGEST_PASTE else 200


_BEFORE_A_HIT = 3  # sentences
_KEPT_OF_A_REJECT = 1000  # code points


def documents(site: Site) -> str:
    with opened(site.build) as tables:
        rows = tables.documents(asked("q"), asked("profile"), asked("removed"), start := number("start"), PAGE + 1)
    return site.page("documents", rows=rows[:PAGE], pages=pages(start, len(rows) > PAGE))


def document(site: Site) -> str:
    """`sentence`, `from` and `to` say where a hit is."""
    start = number("start", max(number("sentence") - _BEFORE_A_HIT, 0))
    with opened(site.build) as tables:
        found = tables.by_id([asked("id")], "* exclude (text, shard)").get(asked("id"))
        rows = tables.sentences(found := found or abort(404, "This build has no such document."), start, PAGE)
    return site.page(
        "document",
        document=found,
        sentences=[sentence_of(row["text"], row, row["start"]) for row in rows],
        hit=range(number("from"), number("to")),
        start=start,
        pages=pages(start, start + PAGE < found["sentence_count"], found["sentence_count"]),
    )


def _compared(row: Row, twin: Row) -> Row:
    """The first release kept only the start of a rejected text."""
    dropped, partial = row["whole_text"] or row["text"], not row["whole_text"] and len(row["text"]) >= _KEPT_OF_A_REJECT
    return {
        "differences": differences(dropped, twin["text"][: len(dropped) if partial else None], partial),
        "partial": partial,
    }


def rejects(site: Site) -> str:
    with opened(build := site.build) as tables:
        rows = tables.rejects(asked("q"), asked("reason"), start := number("start"), PAGE + 1)
        ids = [row["detail"] for row in rows[:PAGE] if row["reason"] in COPIES]
        twins = tables.by_id(ids, "doc_id, source, line, source_id, url, title, text")
    for row in rows[:PAGE]:
        row["twin"] = twins.get(row["detail"])
        row |= _compared(row, row["twin"]) if row["twin"] and row["reason"] == "near_duplicate" else {}
    reasons = build.manifest().reasons
    return site.page("rejects", rows=rows[:PAGE], reasons=reasons, pages=pages(start, len(rows) > PAGE))


def find(site: Site) -> str:
    return site.page("find", found=fates(site.output, site.build, asked("q"), PAGE) if asked("q") else None)
