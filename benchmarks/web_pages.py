"""A page's main text, beside trafilatura and Resiliparse: how much of the text each keeps, and of the boilerplate.

The pages are the tests' model-written ones, with news from the corpus as their prose. `--pages` adds saved pages, of
which all the Tibetan is taken to be text.
"""

import io
import re
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from corpus import command_line, files, records
from measuring import seconds, show, spread
from tsheg_pipelines.read.formats import read_stream
from tsheg_pipelines.read.html import decoded_page
from tsheg_schemas.settings import InputSettings

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from archives import page
from pages import PAGES, PROSE

_ARTICLES = 20

Page = tuple[str, list[str], list[str]]  # its HTML, its text's passages, and its boilerplate's


def extractors() -> dict[str, Callable[[str], str]]:
    import trafilatura
    from resiliparse.extract.html2text import extract_plain_text

    return {
        "tsheg": lambda html: next(read_stream(io.BytesIO(html.encode("utf-8-sig")), "a.html", InputSettings())).text,
        "trafilatura": lambda html: trafilatura.extract(html) or "",
        "trafilatura, for recall": lambda html: trafilatura.extract(html, favor_recall=True) or "",
        "Resiliparse": lambda html: extract_plain_text(html, main_content=True),
    }


def syllables(text: str) -> str:
    return "་".join(re.findall("[\u0f40-\u0fbc]+", text))


def filled(made: Page, article: list[str]) -> Page:
    body, text, boilerplate = made
    swaps = dict(zip(PROSE, article, strict=True))
    html = re.sub("|".join(swaps), lambda prose: swaps[prose[0]], body)
    return page(html), [swaps.get(each, each) for each in text], boilerplate


def compare(pages: dict[str, list[Page]], name: str, extract: Callable[[str], str]) -> None:
    counts, short = Counter[str](), set()
    for make, own in pages.items():
        for html, text, boilerplate in own:
            found = syllables(extract(html))
            for kind, passages in (("text", text), ("boilerplate", boilerplate)):
                kept = [passage in found for passage in map(syllables, passages) if passage]
                counts.update({kind: sum(kept), f"all {kind}": len(kept)})
                short |= {make} if kind == "text" and not all(kept) else set()
    every = [html for own in pages.values() for html, _, _ in own]
    times = seconds(lambda: list(map(extract, every)), rounds=3)
    shares = (f"{counts[kind] / counts[f'all {kind}']:.1%} of {kind}" for kind in ("text", "boilerplate"))
    show(name, *shares, spread([1000 * each / len(every) for each in times], " ms"), f"lost in: {sorted(short)}")


def compare_saved(folder: Path, name: str, extract: Callable[[str], str]) -> None:
    from lxml import html as tree

    kept = total = 0
    for file in sorted(folder.glob("*.htm*")):
        html = re.sub(r"<\?xml[^>]*>", "", decoded_page(file.read_bytes(), None))
        shown = Counter(syllables(" ".join(tree.document_fromstring(html).body.itertext())).split("་"))
        kept, total = kept + (shown & Counter(syllables(extract(html)).split("་"))).total(), total + shown.total()
    show(name, f"{kept / total:.1%} of the saved pages' {total:,} syllables")


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--pages", type=Path, help="a folder of saved pages")
    options = parser.parse_args()
    lines = (line.strip() for row in records(files(options.data)[-1]) for line in row["text"].split("\n"))
    prose = (line for line in lines if 200 < len(line) < 1500 and re.fullmatch("[\u0f00-\u0fff ]+", line))
    articles = [[next(prose) for _ in PROSE] for _ in range(_ARTICLES)]
    pages = {make: [filled(made, article) for article in articles] for make, made in PAGES.items()}
    for name, extract in extractors().items():
        compare(pages, name, extract)
        if options.pages:
            compare_saved(options.pages, name, extract)


if __name__ == "__main__":
    main()
