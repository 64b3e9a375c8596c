import shutil
import subprocess
import threading
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from playwright.sync_api import sync_playwright
from werkzeug.serving import make_server

from builds import COMMAND, run_build
from samples import CORPUS, made_up, write_jsonl
from servers import running
from tsheg import Annotator
from tsheg_app.dashboard.server import application
from tsheg_app.dashboard.site import Site
from tsheg_schemas.storage.output import Output

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
OFFLINE += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
MARKUP = """</title></style><img src=x onerror="document.title='ran'"><script>document.title='ran'</script>'; --"""


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """Two builds with every stage, of crawled text that looks like markup and SQL, in a folder with an odd name."""
    folder = tmp_path_factory.mktemp("corpus")
    out, learn = folder / 'out[1]"', {"bpe_merges": 60, "dimensions": 8, "min_count": 2, "epochs": 1}
    run_build([CORPUS, write_jsonl(folder / "old.jsonl", [{"text": made_up("old")}])], out)
    records = [
        {"id": MARKUP, "title": MARKUP, "source": MARKUP, "text": f"{made_up('b')} {MARKUP} {made_up('a')}"},
        {"id": MARKUP, "text": MARKUP},
        {"source": "twice.example", "text": "\n\n".join([made_up("twice", 20)] * 2)},
    ]
    for number, date in enumerate([None, "2014", "2014-02-09", "2014-05-01", "2015-01-01"] * 12):
        text = f"[1a]{made_up(number, 6)} [1b]{made_up(100 + number, 6)}\n\nཇ་ཡོད།"
        records.append({"id": number, "source": "made-up", "date": date, "text": text})
    built = run_build(
        [CORPUS, write_jsonl(folder / "<b>.jsonl", records)], out, ["refine"], learn=learn, input={"html": False}
    )
    return SimpleNamespace(out=out, built=built, markup=MARKUP)


@pytest.fixture(scope="session")
def dashboard(corpus):
    with running(*COMMAND, "dashboard", corpus.out, "--port", 0, stdout=subprocess.PIPE) as server:
        yield SimpleNamespace(url=server.stdout.readline().split()[-1].rstrip("/"), process=server)


@pytest.fixture(scope="package")
def tab():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE).new_page()


@pytest.fixture
def page(tab):
    tab.set_viewport_size({"width": 1280, "height": 800})
    return tab


@pytest.fixture(scope="session")
def serve():
    """Gives the address of a dashboard, in this process, for an output folder."""

    def start(out):
        server = make_server("127.0.0.1", 0, application(Site(Output(out), annotator), []), threaded=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        servers.callback(server.shutdown)
        return f"http://127.0.0.1:{server.port}"

    annotator = Annotator()
    with ExitStack() as servers:
        yield start
