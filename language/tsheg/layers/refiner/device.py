"""All that differs between a CPU and a GPU."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import torch

from tsheg.errors import memory_errors

CPU, GPU = torch.device("cpu"), torch.device("cuda")  # Ray shows a worker only the GPU that it was given


def cuda_fault() -> str | None:
    """A kernel is run, since a GPU that torch sees may still be too old, too full or taken."""
    if not torch.backends.cuda.is_built():  # type: ignore[no-untyped-call]
        return f"torch {torch.__version__} was built without CUDA"
    try:
        torch.ones(1, device=GPU).add(1).item()
    except RuntimeError as error:
        return str(error).strip().partition("\n")[0].rstrip(".")
    return None


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    """bfloat16 for training, where the hardware has it. It needs no loss scaling."""
    if device.type == "cuda":
        fast = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        fast = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=fast)


def near_tie(device: torch.device) -> float:
    """Scores closer than this may change places with the batch, so their unit is scored again, exactly."""
    return 0.05 if device.type == "cuda" else 0.002


@contextmanager
def inference(device: torch.device) -> Iterator[None]:
    """float16 on a GPU and float32 on a CPU. Running out of memory is a MemoryError on both."""
    on_gpu = device.type == "cuda"
    with memory_errors(), torch.inference_mode(), torch.autocast(device.type, torch.float16, enabled=on_gpu):
        yield


def process_group_backend(device: torch.device) -> str:
    return "nccl" if device.type == "cuda" else "gloo"
