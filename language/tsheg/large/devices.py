"""Where the network runs, in what precision, and how long that takes."""

import math
from functools import cache
from pathlib import Path

import torch

from tsheg.layers.refiner.device import CPU, GPU, cuda_fault

# Seconds that one core takes for a megabyte of UTF-8, as the manual's page on the large model measured them.
_SECONDS_A_MEGABYTE = {torch.bfloat16: 27, torch.float32: 85}


def precision_of(device: torch.device) -> torch.dtype:
    """Without instructions for bfloat16, a CPU is many times slower in it than in float32."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    has_instructions = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.bfloat16 if has_instructions else torch.float32


def gpus_to_use(asked: int | None, on_cluster: bool) -> int:
    """The device is part of a build's key, so it is settled before any work. A cluster's GPUs must be asked for."""
    return asked if asked is not None else 0 if on_cluster else _usable_gpus()


@cache
def _usable_gpus() -> int:
    return torch.cuda.device_count() if Path("/dev/nvidiactl").exists() and not cuda_fault() else 0


def device_name(gpus: int) -> str:
    """Near ties may fall differently wherever this differs."""
    return GPU.type if gpus else f"cpu, {precision_of(CPU)}"


def time_on_cpu(size: float, cores: int = 1) -> str:
    """A notice for `size` bytes of text, or for text of unknown length if that is 0."""
    seconds = _SECONDS_A_MEGABYTE[precision_of(CPU)] * (size / 1e6 or 1) / cores
    count, unit = next(
        (math.ceil(seconds / length), unit)
        for unit, length, most in (("second", 1, 90), ("minute", 60, 5400), ("hour", 3600, math.inf))
        if seconds <= most
    )
    text = f"{size / 1e6:,.1f} MB of text" if size >= 1e5 else "this text" if size else "each megabyte of text"
    return f"on a CPU, the large model takes about {count:,} {unit}{'s' * (count > 1)} for {text}"
