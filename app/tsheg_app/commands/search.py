"""The commands that search a corpus."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from tsheg.errors import SettingsError
from tsheg_app.commands.options import BuildId, Folder, Json
from tsheg_app.progress import answer, say

_PAGE = 40  # rows, on a terminal


class TableFormat(StrEnum):
    text = "text"
    csv = "csv"
    tsv = "tsv"
    jsonl = "jsonl"


def search(
    folder: Folder,
    query: Annotated[str, typer.Argument(help='Tibetan, Wylie, or tokens: [upos="NOUN"] [lemma="བྱེད"].')] = "",
    count: Annotated[bool, typer.Option("--count", help="Print only the number of matches.")] = False,
    show: Annotated[
        str, typer.Option(help="lines, frequencies, distribution, collocations, arguments or keywords.")
    ] = "lines",
    by: Annotated[
        str | None,
        typer.Option(
            help="word, lemma, upos or xpos. For distribution: site, year, month, profile or record. "
            "For arguments: one role."
        ),
    ] = None,
    sort: Annotated[str | None, typer.Option(help="Order the lines by their left or right context.")] = None,
    left: Annotated[int, typer.Option(help="Tokens before a match that can be collocates.")] = 5,
    right: Annotated[int, typer.Option(help="Tokens after it.")] = 5,
    site: Annotated[str | None, typer.Option(help="A site, a file's name or a pattern.")] = None,
    record: Annotated[str | None, typer.Option(help="A record's own id, a doc_id or a pattern.")] = None,
    since: Annotated[str | None, typer.Option(help="The first year, month or day, such as 2017-03.")] = None,
    until: Annotated[str | None, typer.Option(help="The last.")] = None,
    undated: Annotated[
        bool, typer.Option("--undated", help="Only documents whose date is missing, or too vague for those two.")
    ] = False,
    profile: Annotated[str | None, typer.Option(help="Only documents of this profile.")] = None,
    with_repeats: Annotated[bool, typer.Option("--with-repeats", help="Search repeated sentences too.")] = False,
    start: Annotated[int, typer.Option(min=0, max=2**53, help="Pass over so many rows.")] = 0,
    limit: Annotated[
        int | None, typer.Option(min=0, max=2**53, help=f"Default: {_PAGE} rows on a terminal, or else all.")
    ] = None,
    to: Annotated[
        TableFormat, typer.Option(help="csv and tsv suit a spreadsheet.", case_sensitive=False)
    ] = TableFormat.text,
    build: BuildId = None,
) -> None:
    """Find every use of a word or a pattern, and count them by source, date or neighbour."""
    from tsheg_app.search.concordance import Line, Note
    from tsheg_app.search.corpus import Filters, Searchable, side_of
    from tsheg_app.search.tables import WITHOUT_QUERY, question_for, rows_of, written
    from tsheg_schemas.storage.output import build_in

    if not query and (count or show.lower() not in WITHOUT_QUERY):
        raise SettingsError("give a query, such as: tsheg search DIR བོད")
    corpus = Searchable(build_in(folder, build))
    filters = Filters(
        site=site, record=record, since=since, until=until, undated=undated, profile=profile, with_repeats=with_repeats
    )
    if limit is None and sys.stdout.isatty():
        limit = _PAGE
    if count:
        say(str((found := corpus.prepare(query, **filters)).count()), sys.stdout)
        notes = found.notes()
    elif show.lower() == "lines":
        found, end = corpus.prepare(query, **filters), sys.maxsize if limit is None else start + limit
        sys.stdout.buffer.writelines(written(Line._fields, found.lines(start, end, side_of(sort)), to))
        notes, shown = found.notes(), max(min(end, found.total) - start, 0)
        notes += [] if limit is None else [Note(f"{shown:,} of {found.total:,} matches")]
    else:
        question = question_for(show.lower(), query, by, (left, right))
        table, notes = question.answer(corpus, filters), question.notes(corpus, filters)
        sys.stdout.buffer.writelines(written(table.column_names, rows_of(table.slice(start, limit)), to))
    sys.stdout.buffer.flush()
    for note in notes:
        say(f"{note} Add --undated to search only those." if note.undated else str(note))


def find(
    folder: Folder,
    page: Annotated[str, typer.Argument(help="All or part of a URL, title, id, site or path, or a phrase.")],
    limit: Annotated[int, typer.Option(min=1, max=2**53, help="The most records of each kind.")] = _PAGE,
    build: BuildId = None,
    json: Json = False,
) -> None:
    """Say what happened to a page: kept, merged into a copy, rejected or skipped."""
    from tsheg_app.records.fates import NOT_FOUND, fates
    from tsheg_schemas.storage.locations import location
    from tsheg_schemas.storage.output import Output

    output = Output(location(folder))
    found, lines = fates(output, output.build(build), page, limit), []
    for each in found.first:
        place = each.source + (f", line {each.line}" if each.line else "")
        lines += [f"{each.fate:<9} {'  '.join(filter(None, (each.url or each.source_id, each.title, place)))}"]
        lines += [f"{'':<9} {each.explanation}" + (f" (doc_id {each.kept_as})" if each.kept_as else "")]
    lines.append(", ".join(f"{total:,} {name}" for name, total in found.totals.items()) or NOT_FOUND)
    answer({"totals": found.totals, "records": [each._asdict() for each in found.first]}, lines, json)
