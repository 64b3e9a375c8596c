import subprocess
from types import SimpleNamespace

import pytest

from builds import COMMAND, run_build
from samples import CORPUS, made_up, write_jsonl
from servers import running

MARKUP = """</title></style><img src=x onerror="document.title='ran'"><script>document.title='ran'</script>'; --"""


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """Two builds with every stage, of crawled text that looks like markup and SQL, in a folder with an odd name."""
    folder = tmp_path_factory.mktemp("corpus")
    out, learn = folder / 'out[1]"', {"bpe_merges": 60, "dimensions": 8, "min_count": 2, "epochs": 1}
    run_build([CORPUS], out)
    records = [
        {"id": MARKUP, "title": MARKUP, "source": MARKUP, "text": f"{made_up('b')} {MARKUP} {made_up('a')}"},
        {"id": MARKUP, "text": MARKUP},
    ]
    records += [{"id": number, "source": "made-up", "text": f"{made_up(number)}\n\nཇ་ཡོད།"} for number in range(60)]
    built = run_build([CORPUS, write_jsonl(folder / "<b>.jsonl", records)], out, ["refine"], learn=learn)
    return SimpleNamespace(out=out, built=built, markup=MARKUP)


@pytest.fixture(scope="session")
def dashboard(corpus):
    with running(*COMMAND, "dashboard", corpus.out, "--port", 0, stdout=subprocess.PIPE) as server:
        yield SimpleNamespace(url=server.stdout.readline().split()[-1].rstrip("/"), process=server)
