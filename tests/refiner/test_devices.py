"""The device code, on the CPU everywhere and on CUDA where there is one."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from refiners import COMPACT, MODELS, TEXTS, random_paper_arrays, units_of
from tsheg.bundle import Bundle
from tsheg.layers.refiner.compact import network as on_device
from tsheg.layers.refiner.compact.network import DeviceRefiner
from tsheg.layers.refiner.device import CPU, inference, mixed_precision, near_tie
from tsheg.layers.refiner.paper import network as paper
from tsheg.layers.refiner.presets import gpu_fault
from tsheg.loaded import Models

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
devices = pytest.mark.parametrize("device", [torch.device("cpu"), pytest.param(torch.device("cuda"), marks=needs_cuda)])


@devices
def test_the_compact_refiner_agrees_with_the_kernel(device):
    units, on_device = (
        units_of(TEXTS),
        DeviceRefiner(Bundle().arrays("refiner-modern"), MODELS.segmenter("modern"), device),
    )
    assert np.array_equal(on_device.refine(units), COMPACT.refine(units))


@pytest.mark.parametrize("error", [np.inf, 1.0])
def test_compact_scores_that_overflow_or_are_too_close_to_call_are_settled_exactly(monkeypatch, error):
    nonsense = np.random.default_rng(0).choice(list("ཀཁགངཅཆཇཉཏཐདནཔཕབམ"), (40, 12))  # full of close calls
    exact, units = on_device.network_from, units_of([*TEXTS, *map("་".join, nonsense)])

    def inexact(weights):
        return exact(
            weights._replace(labels=weights.labels + np.where(np.eye(*weights.labels.shape), np.float32(error), 0))
        )

    monkeypatch.setattr(on_device, "network_from", inexact)
    refiner = DeviceRefiner(Bundle().arrays("refiner-modern"), MODELS.segmenter("modern"), torch.device("cpu"))
    right = COMPACT.refine(units)
    if error < np.inf:
        assert not np.array_equal(refiner.refine(units), right)
        monkeypatch.setattr(on_device, "near_tie", lambda device: 4.0)
    assert np.array_equal(refiner.refine(units), right)


@needs_cuda
def test_the_papers_refiner_agrees_with_the_cpu():
    units, arrays = units_of(TEXTS), random_paper_arrays()
    on_gpu = paper.PaperRefiner(arrays, torch.device("cuda"))
    assert np.array_equal(on_gpu.refine(units), paper.PaperRefiner(arrays).refine(units))


def test_the_papers_near_ties_are_scored_again_exactly_and_in_one_batch(monkeypatch):
    part, units, exact = random_paper_arrays(), units_of(TEXTS), paper.label_scores
    part["labels"] = part["labels"] * 1e-3  # so that most leads are tiny
    right, batches = paper.PaperRefiner(part).refine(units), []

    def noisy_in_float32(network, sequences, chosen):
        scores, pieces = exact(network, sequences, chosen)
        batches.append(len(chosen))
        noise = near_tie(scores.device) / 2 * torch.rand_like(scores)
        return scores + noise * (scores.dtype == torch.float32), pieces

    monkeypatch.setattr(paper, "label_scores", noisy_in_float32)
    assert np.array_equal(paper.PaperRefiner(part).refine(units), right)
    assert len(batches) == 2
    assert batches[1] > 1


@devices
def test_running_out_of_memory_is_a_memory_error(device):
    with pytest.raises(MemoryError), inference(device):
        torch.empty(2**50, device=device)


@devices
@pytest.mark.parametrize("has_bfloat16", [False, True])
def test_training_computes_in_bfloat16_only_where_the_hardware_has_it(device, has_bfloat16, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"amx_bf16": has_bfloat16})
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation=True: has_bfloat16)
    layer = torch.nn.Linear(4, 4).to(device)
    with mixed_precision(device):
        result = layer(torch.ones(2, 4, device=device))
    assert result.dtype == (torch.bfloat16 if has_bfloat16 else torch.float32)


@pytest.mark.parametrize(
    "error",
    [
        torch.AcceleratorError("CUDA error: out of memory"),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
        RuntimeError("cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED"),
        RuntimeError("std::bad_alloc"),
    ],
)
def test_each_librarys_own_words_for_it_are_known(error):
    with pytest.raises(MemoryError), inference(CPU):
        raise error
    with pytest.raises(type(error)), inference(CPU):
        raise type(error)("CUDA error: an illegal memory access was encountered")


def test_a_gpu_is_said_to_be_usable_only_where_it_is():
    assert (gpu_fault() is None) == torch.cuda.is_available()


@needs_cuda
def test_models_that_were_given_a_gpu_use_it():
    assert isinstance(Models.of(Bundle(), gpu=True).refiner("modern"), DeviceRefiner)


@needs_cuda
def test_a_hidden_gpu_is_a_fault_with_a_reason():
    code = "from tsheg.layers.refiner.presets import require_gpu; require_gpu()"
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    assert (
        b"no GPU can be used: " in subprocess.run([sys.executable, "-c", code], capture_output=True, env=hidden).stderr
    )
