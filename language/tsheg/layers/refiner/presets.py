"""The kinds of refiner. torch is loaded only for the paper's, or for a GPU."""

from importlib.util import find_spec

from tsheg.compiled import Arrays
from tsheg.errors import BundleError, SettingsError
from tsheg.layers.refiner.compact.refiner import CompactRefiner
from tsheg.layers.refiner.units import Refiner
from tsheg.segmenter.segmenter import Segmenter

COMPACT, PAPER = "compact", "paper"


def require_torch(purpose: str) -> None:
    if not find_spec("torch"):
        raise SettingsError(f'{purpose} needs torch. In tsheg\'s folder, run: pip install ".[train]"')


def gpu_fault() -> str | None:
    """Why this process cannot use a GPU, if it cannot."""
    if not find_spec("torch"):
        return "torch is not installed"
    from tsheg.layers.refiner.device import cuda_fault

    return cuda_fault()


def require_gpu() -> None:
    if fault := gpu_fault():
        raise SettingsError(f"no GPU can be used: {fault}. Mend that, or pass --gpus 0.")


def load_refiner(preset: str, arrays: Arrays, baseline: Segmenter, gpu: bool) -> Refiner:
    """`gpu` is for a process that has one: see `gpu_fault`."""
    if preset not in (COMPACT, PAPER):
        raise BundleError(f"the bundle's refiner is of a kind that this release lacks ({preset}). Upgrade tsheg.")
    if preset == COMPACT and not gpu:
        return CompactRefiner(arrays, baseline)
    require_torch("the paper's refiner")
    from tsheg.layers.refiner.compact.network import DeviceRefiner
    from tsheg.layers.refiner.device import CPU, GPU
    from tsheg.layers.refiner.paper.network import PaperRefiner

    return PaperRefiner(arrays, GPU if gpu else CPU) if preset == PAPER else DeviceRefiner(arrays, baseline, GPU)
