"""A crawl with a page to take down, and a search of all that an output folder holds."""

from samples import made_up
from tsheg_schemas.storage.shards import decode

URL = "https://www.example.org/གསར་འགྱུར/private-matter?id=7"
NAME = "ཀྲོག"  # a word that only the page has
SHARED = made_up(99, 1)  # a sentence that others have too
OWN = [made_up(100 + number, 1).replace("་ཡོད", f"་{NAME}་ཡོད") for number in range(30)]
PAGE = " ".join([SHARED, *OWN])
TRACES = [NAME, "private-matter", "A private title", *(sentence[:25] for sentence in OWN)]


def others(count=6):
    texts = (f"{made_up(number)} {SHARED}" if number % 2 else made_up(number) for number in range(count))
    return [{"url": f"https://other.example/{number}", "text": text} for number, text in enumerate(texts)]


def page_and_copies():
    return [
        {"url": URL, "title": "A private title", "text": PAGE},
        {"url": "https://mirror.example/exact", "text": PAGE},
        {"url": "https://mirror.example/near", "text": " ".join(OWN[2:])},
        {"url": "https://mirror.example/framed", "text": f"{made_up(50, 6)} {PAGE} {made_up(51, 6)}"},
    ]


def traces_in(output, traces=TRACES):
    """The files that hold one, in their bytes or in any cell of their tables."""
    found = set()
    for name in output.folder.files():
        content = output.folder.read(name)
        if content.startswith((b"PAR1", b"ARROW1")):
            content += repr(decode(content).to_pylist()).encode()
        found |= {name} if any(trace.encode() in content for trace in traces) else set()
    return found
