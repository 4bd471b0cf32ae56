"""The Triton kernels: compiled and interpreted without a GPU, and run on one if there is one."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from library import triton_checks
from library.support import CUDA, assert_same, batch, evaluate

import roll

pytest.importorskip("triton")


def checked_in_a_new_process(argument, **environment):
    folders = [Path(__file__).parents[1], Path(roll.__file__).parents[1]]
    inherited = {name: value for name, value in os.environ.items() if name != "TRITON_INTERPRET"}
    done = subprocess.run(
        [sys.executable, "-m", "library.triton_checks", argument],
        env={**inherited, "PYTHONPATH": os.pathsep.join(map(str, folders)), **environment},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def above(tolerance, errors):
    assert errors
    return {name: error for name, error in errors.items() if not error <= tolerance}


@pytest.mark.parametrize("capability", ["80", "90"])
def test_every_kernel_compiles_for_a_card(capability):
    kernels = {"describe", "solve", "spread", "measure", "deposit", "convolve", "collect"}
    assert set(checked_in_a_new_process(capability)) == kernels


def test_the_interpreted_kernels_match_the_exact_one():
    errors = checked_in_a_new_process("interpret", TRITON_INTERPRET="1")
    assert above(1e-5, errors["float32"]) == above(1e-7, errors["float64"]) == {}


@pytest.mark.skipif("TRITON_INTERPRET" in os.environ, reason="the interpreter is on")
def test_the_cpu_is_refused_without_the_interpreter():
    with pytest.raises(ValueError, match="TRITON_INTERPRET=1"):
        roll.AOCLoss(roll.KDE(backend="triton"))(*batch(0))


def test_adaptive_kernels_are_left_to_plain_torch():
    asked, plain = (roll.AOCLoss(roll.KDE(adaptive=True, backend=name)) for name in ("triton", "torch"))
    assert_same(evaluate(asked, *batch(0)), evaluate(plain, *batch(0)), 0)


@CUDA
@pytest.mark.parametrize("loss", triton_checks.LOSSES)
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.float64, 1e-7)])
def test_cuda_matches_the_exact_kernel_on_awkward_batches(loss, dtype, tolerance):
    assert above(tolerance, triton_checks.awkward_errors("cuda", dtype, [loss])) == {}


@CUDA
@pytest.mark.parametrize("rows", [3000, 70_000, 1_100_000])
def test_cuda_matches_the_exact_kernel_on_long_columns(rows):
    assert above(1e-5, triton_checks.long_errors("cuda", rows)) == {}


@CUDA
def test_cuda_matches_the_exact_kernel_through_every_interface():
    assert above(1e-5, triton_checks.interface_errors("cuda")) == {}


@CUDA
@pytest.mark.parametrize("loss", ["pairs", "isj", "wide silverman"])
def test_cuda_gives_a_large_stack_the_same_bits_each_time(loss):
    scores, labels = (part.float() for part in batch(0, 700, 400))
    make = triton_checks.LOSSES[loss]
    assert max(triton_checks.errors(make, scores, labels, None, "cuda")) < 1e-5
    first, *others = (evaluate(make("auto"), scores.cuda(), labels.cuda()) for _ in range(5))
    assert_same(others, [first] * 4, 0)
