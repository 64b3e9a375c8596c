"""The pages about texts: documents, rejects, what happened to a page, and annotating pasted text."""

from flask import abort, request

from tsheg.rows import sentence_of
from tsheg_app.dashboard.site import PAGE, Site, asked, decimal, number, pages
from tsheg_app.pages.statistics import SCORES
from tsheg_app.records.differences import differences
from tsheg_app.records.fates import COPIES, NOT_FOUND, fates
from tsheg_app.records.tables import ORIGIN, Row, Tables, Where, opened, where

LONGEST_PASTE = 20_000  # code points; a page of more is too slow to draw
_BEFORE_A_HIT = 3  # sentences
_KEPT_OF_A_REJECT = 1000  # code points


def annotate(site: Site) -> tuple[str, int]:
    """Text that is too long comes back whole, to be shortened."""
    text, profile = request.form.get("text", "").replace("\r\n", "\n"), request.form.get("profile", "auto")
    document = site.annotator.annotate(text, profile=profile) if 0 < len(text) <= LONGEST_PASTE else None
    page = site.page("annotate", text=text, profile=profile, document=document, longest=LONGEST_PASTE, other_build="")
    return page, 413 if len(text) > LONGEST_PASTE else 200


def _mentioning(tables: Tables, table: str) -> Where:
    return tables.named(table, asked("q")) | tables.quoting(table, asked("q"))


def _scored(score: str) -> Where:
    """Scores are stored as float32, and a build compares them with its limits as such."""
    beyond = "<" if "min_" in SCORES[score].setting else ">"
    return (
        where(f"{score} >= $least::float", least=decimal("least"))
        & where(f"{score} < $below::float", below=decimal("below"))
        & where(f"{score} {beyond} $limit::float", limit=decimal("limit"))
    )


def documents(site: Site) -> str:
    if (score := asked("score") or "syllable_count") not in SCORES:
        abort(400, f"The scores are: {', '.join(SCORES)}.")
    order = {"lowest": f"{score}, doc_id", "highest": f"{score} desc, doc_id"}.get(asked("first"), "")
    others, start = [site.output.build(asked("absent_from"))] if asked("absent_from") else [], number("start")
    with opened(site.build, *others) as tables:
        if asked("score") and not tables.rows(f"select 1 from shards where {score} is not null limit 1", "documents"):
            abort(400, f"This build has no {score}: an earlier release made it, or its models cannot measure that.")
        chosen = (
            _mentioning(tables, "documents")
            & where("profile = $profile", profile=asked("profile"))
            & where("coalesce(site, source) = $site", site=asked("site"))
            & where("list_contains([each.kind for each in removed], $removed)", removed=asked("removed"))
            & tables.of_year(asked("year"))
            & _scored(score)
            & (tables.absent_from(*others) if others else Where())
        )
        total, rows = tables.page("documents", f"doc_id, {score} as score", chosen, start, PAGE, order)
        ids = [row["doc_id"] for row in rows]
        known = tables.by_id(ids, f"{ORIGIN}, profile, syllable_count, left(text, 200) as text")
    rows = [known[row["doc_id"]] | row for row in rows]
    return site.page("documents", rows=rows, total=total, score=score, scores=SCORES, pages=pages(start, total))


def document(site: Site) -> str:
    """`sentence`, `from` and `to` say where a hit is."""
    start, hit = number("start", max(number("sentence") - _BEFORE_A_HIT, 0)), range(number("from"), number("to"))
    with opened(site.build) as tables:
        found = tables.by_id([asked("id")], "* exclude (text, shard)").get(asked("id"))
        found = found or abort(404, "This build has no such document.")
        rows = tables.sentences(found, start - 1, start + PAGE)
    placed = [cut for cut in found["removed"] if cut.get("start") is not None]  # earlier releases recorded no places
    sentences, after = [], -1
    for row in rows:
        end = found["length"] if row["index"] == found["sentence_count"] - 1 else row["end"]
        cuts, after = [cut for cut in placed if after < cut["start"] <= end], end
        if row["index"] >= start:
            sentences.append((sentence_of(row["text"], row, row["start"]), cuts))
    place = hit.start if hit else sentences[0][0].start if sentences else 0
    found["page"] = next((cut["label"] for cut in reversed(placed) if cut["label"] and cut["start"] <= place), None)
    return site.page(
        "document",
        document=found,
        sentences=sentences,
        unplaced=[] if placed else found["removed"],
        scores=SCORES,
        hit=hit,
        start=start,
        pages=pages(start, found["sentence_count"]),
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
        chosen = (
            _mentioning(tables, "rejected")
            & where("reason = $reason", reason=asked("reason"))
            & where("source = $file", file=asked("file"))
            & where("line = $line", line=number("line") if asked("line") else None)
        )
        total, rows = tables.page("rejected", "*", chosen, start := number("start"), PAGE)
        twins = tables.by_id([row["detail"] for row in rows if row["reason"] in COPIES], f"{ORIGIN}, text")
    for row in rows:
        row["twin"] = twins.get(row["detail"])
        row |= _compared(row, row["twin"]) if row["twin"] and row["reason"] == "near_duplicate" else {}
    return site.page("rejects", rows=rows, total=total, reasons=build.manifest().reasons, pages=pages(start, total))


def find(site: Site) -> str:
    found = fates(site.output, site.build, asked("q"), PAGE) if asked("q") else None
    return site.page("find", found=found, not_found=NOT_FOUND)
