import os
import runpy
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

from samples import ROOT

LEAF = "from numba.extending import intrinsic\n@intrinsic\ndef step(_, x):\n    return x(x), lambda c, b, s, a: {}\n"
KERNEL = "from tsheg.compiled import kernel\n@kernel\ndef run(x):\n    return step(x)\n"


def test_editing_an_intrinsic_leaves_no_stale_kernel(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "caller.py").write_text(KERNEL)
    results = []
    for body in ("a[0]", "b.add(a[0], a[0])"):
        (tmp_path / "leaf.py").write_text(LEAF.format(body))
        step = runpy.run_path(str(tmp_path / "leaf.py"))["step"]
        results.append(runpy.run_path(str(tmp_path / "caller.py"), {"step": step}, "builtins_")["run"](3))
    assert results == [3, 6]


def test_kernels_are_kept_in_a_private_temporary_folder_when_home_cannot_be_written(tmp_path):
    (tmp_path / "home").touch()  # a file where a folder should be stops root too
    (tmp_path / "caller.py").write_text(f"{KERNEL.replace('step(x)', 'x + 1')}print(run(1))")
    environment = {name: value for name, value in os.environ.items() if "CACHE" not in name}
    environment |= {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path)}

    def run():
        return subprocess.run([sys.executable, tmp_path / "caller.py"], env=environment, capture_output=True).stdout

    own = tmp_path / f"tsheg-{os.getuid()}"
    own.mkdir()
    own.chmod(0o777)
    assert (run(), list(own.iterdir())) == (b"2\n", [])
    own.rmdir()
    assert run() == b"2\n"
    assert list(own.rglob("*.nbc"))


def shipped_kernels(folder, monkeypatch, warm_up):
    """Build a toy package with the project's hook."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(folder / "cache"))
    (folder / "toy").mkdir()
    inner = "@kernel\ndef step(x):\n    return x + 1\n@kernel"
    (folder / "toy" / "__init__.py").write_text(f"{KERNEL.replace('@kernel', inner)}def warm_up():\n    {warm_up}")
    hook = {"path": str(ROOT / "language" / "hatch_build.py"), "modules": ["toy"]}
    build = {"packages": ["toy"], "hooks": {"custom": hook}}
    config = {"project": {"name": "toy", "version": "1"}, "tool": {"hatch": {"build": build}}}
    (path,) = WheelBuilder(str(folder), config=config).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(path) as wheel:
        return [Path(wheel.extract(name, folder)) for name in wheel.namelist() if name.startswith("tsheg/precompiled/")]


def test_a_wheel_has_the_kernels_that_python_calls_and_others_compile_them_again(tmp_path, monkeypatch):
    def compiles(cache):
        monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / cache))
        assert runpy.run_path(str(tmp_path / "toy" / "__init__.py"), run_name="toy")["run"](1) == 2
        return (tmp_path / cache).exists()

    (file,) = shipped_kernels(tmp_path, monkeypatch, "run(1)")
    monkeypatch.undo()  # Numba reads its variables again if they have changed
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("tsheg.compiled.SHIPPED", file.parent)
    assert not compiles("here")
    others = {"numba.__version__": "0.1", "numba.core.codegen.JITCPUCodegen.magic_tuple": lambda _: "another CPU"}
    for name, other in others.items():
        with monkeypatch.context() as patch:
            patch.setattr(name, other)
            assert compiles(name)
    file.write_bytes(file.read_bytes()[:-9])
    assert compiles("damaged")


def test_a_package_builds_even_if_nothing_compiles(tmp_path, monkeypatch):
    assert shipped_kernels(tmp_path, monkeypatch, "run('text')") == []


def test_a_kernel_with_bounds_checked_is_kept_apart_from_the_usual_one(tmp_path):
    (tmp_path / "caller.py").write_text(f"import numpy\n{KERNEL.replace('step(x)', 'x[3]')}run(numpy.zeros(9)[:3])")

    def errors(checked):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_BOUNDSCHECK": str(int(checked))}
        return subprocess.run([sys.executable, tmp_path / "caller.py"], env=environment, capture_output=True).stderr

    assert [b"IndexError" in errors(checked) for checked in (False, True, False)] == [False, True, False]


def test_no_kernel_indexes_past_the_end_of_an_array(tmp_path):
    """Unoptimised code compiles much sooner, and only a run with bounds checked ever loads it."""
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "0", "PYTHONPATH": str(ROOT / "tests")}
    done = subprocess.run([sys.executable, "-m", "rough_run"], env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
