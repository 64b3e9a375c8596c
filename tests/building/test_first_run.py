import subprocess
import sys

from samples import CORPUS

SCRIPT = f"""
import sys, tsheg, tsheg.warm_up, tsheg_app.warm_up
from tsheg.compiled import KernelCache

tsheg.warm_up.warm_up()
tsheg_app.warm_up.warm_up()
load = KernelCache.load_overload
KernelCache.load_overload = lambda cache, *given: print(cache._name, given[0]) or load(cache, *given)
made = tsheg.build({str(CORPUS)!r}, sys.argv[1], skip=["embeddings"])
for text in made.documents.to_table()["text"].to_pylist():
    tsheg.words(text), [token.key for token in tsheg.annotate(text).tokens]
"""


def test_warming_up_meets_every_kernel_of_a_first_run(tmp_path):
    run = subprocess.run([sys.executable, "-c", SCRIPT, tmp_path], capture_output=True, encoding="utf-8")
    assert (run.returncode, run.stdout) == (0, ""), run.stderr
