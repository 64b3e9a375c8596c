"""Formats in which a file is one work: its text, then its notes, with its title and author.

Each reader is loaded when its kind of file is met, so that no other command waits for it.
"""

from typing import IO

from tsheg_pipelines.read.records import Records, UnreadableError
from tsheg_pipelines.read.streams import seekable
from tsheg_schemas.settings import InputSettings

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # an old Word file, or the wrapping of a new one that has a password


def read_office(stream: IO[bytes], source: str, settings: InputSettings) -> Records:
    """A word processor's files are often misnamed, so their first bytes tell their kind."""
    from tsheg_pipelines.read.books import book, docx, odt, rtf

    with seekable(stream) as file:
        head = file.read(64)
        file.seek(0)
        if head.startswith(b"PK"):
            with book.opened_package(file) as package:
                is_open_document = "content.xml" in package or "encrypted-package" in package
                yield (odt if is_open_document else docx).record_of(package)
        elif rtf.is_rtf(head):
            yield book.book_record(*rtf.draft_of(file.read(book.LARGEST_MARKUP + 1)))
        elif not head.startswith(_COMPOUND_FILE):
            raise UnreadableError("it is not a DOCX, ODT or RTF file. Open it, and save it as DOCX")
        elif "EncryptedPackage".encode("utf-16-le") in file.read(book.LARGEST_MARKUP):
            raise UnreadableError(book.ENCRYPTED, "encrypted")
        else:
            raise UnreadableError("it is in Word's old .doc format. Save it as DOCX", "old_format")


def read_epub(stream: IO[bytes], source: str, settings: InputSettings) -> Records:
    from tsheg_pipelines.read.books.epub import records_of

    return records_of(stream)


def read_pdf(stream: IO[bytes], source: str, settings: InputSettings) -> Records:
    from tsheg_pipelines.read.books.pdf import records_of

    return records_of(stream)


def read_xml(stream: IO[bytes], source: str, settings: InputSettings) -> Records:
    from tsheg_pipelines.read.books import book, ocr, tei

    root = book.parsed(stream.read(book.LARGEST_MARKUP + 1))
    return ocr.records_of(root) if book.name_of(root) in ocr.FORMATS else tei.records_of(root)


def read_markdown(stream: IO[bytes], source: str, settings: InputSettings) -> Records:
    from tsheg_pipelines.read.books.markdown import records_of

    return records_of(stream, source, settings)


def read_subtitles(stream: IO[bytes], source: str, settings: InputSettings) -> Records:
    from tsheg_pipelines.read.books.subtitles import records_of

    return records_of(stream, source, settings)
