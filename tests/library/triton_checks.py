"""Run as a script by test_triton.py, since Triton decides on import whether it compiles or interprets."""

import json
import math
import sys
import warnings

import torch
from library import awkward
from library.support import evaluate

import roll


def pooled(backend):
    return roll.PooledKDE(0.05, 0.2, backend="auto" if backend == "exact" else backend)


LOSSES = {
    "pairs": lambda backend: roll.AOCLoss(pooled(backend), reduction="none"),
    "isj": lambda backend: roll.AOCLoss(roll.KDE(backend=backend), 49, reduction="none"),
    "wide silverman": lambda backend: roll.FPRAtTPRLoss(
        0.9, roll.KDE("silverman", scale=32, backend=backend), 0.1, reduction="none"
    ),
    "fixed": lambda backend: roll.TPRAtFPRLoss(0.5, roll.KDE(0.3, backend=backend), reduction="none"),
}


def errors(make, scores, labels, weights, device):
    """For each column, the error of the value and that of the gradient as a share of its length."""
    reference = make("exact")
    # The sum over pairs takes its grid from the dtype. test_pooled.py holds each grid to the plain sum.
    has_grid = isinstance(reference.density, roll.PooledKDE) and reference.points.whole_curve
    value, gradient = evaluate(
        reference, scores if has_grid else scores.double(), labels, sample_weight=weights
    )
    weights = None if weights is None else weights.to(device)
    found = evaluate(make("triton"), scores.to(device), labels.to(device), sample_weight=weights)
    found = [part.cpu() for part in found]
    # Where the gradient has vanished, the exact kernel leaves a trace of its bounded tails.
    length = gradient.norm(dim=0).clamp(min=1e-8)
    error = (found[0] - value).abs().maximum((found[1] - gradient).norm(dim=0) / length)
    both_nan = value.isnan() & found[0].isnan() & found[1].isnan().all(0)
    return error.where(~both_nan, 0).nan_to_num(math.inf).tolist()


def awkward_errors(device, dtype, losses=LOSSES):
    """All awkward batches, as the columns of one call with weights and one without."""
    results, batches = {}, awkward.batches()
    for weighted in (False, True):
        names = [name for name, batch in batches.items() if (batch[2] is not None) == weighted]
        scores, labels = (torch.stack([batches[name][part] for name in names], 1) for part in (0, 1))
        weights = torch.stack([batches[name][2].double() for name in names], 1) if weighted else None
        for loss in losses:
            found = errors(LOSSES[loss], scores.to(dtype), labels, weights, device)
            results |= {f"{name}, {loss}": error for name, error in zip(names, found, strict=True)}
    return results


def long_errors(device, rows):
    """Columns of several blocks."""
    scores, labels = (part[:, None] for part in awkward.draw(rows))
    scores[5] = torch.finfo().min
    weights = torch.arange(rows) % 4
    return {
        f"{rows} rows, {loss}": errors(LOSSES[loss], scores, labels.bool(), given, device)[0]
        for loss, given in (("pairs", weights), ("isj", None), ("wide silverman", weights), ("fixed", None))
    }


def interface_errors(device):
    """The ways into the kernels: compiled, with spare points, and with labels that nothing has checked."""

    def scheduled(backend):
        loss = roll.FPRAtTPRLoss(density=roll.KDE(backend=backend), reduction="none")
        scheduler = roll.Scheduler(loss, 1, bandwidth=(32, 2), spread=(0.3, 0))
        scheduler.step()
        return torch.compile(loss, fullgraph=True, backend="aot_eager") if backend == "triton" else loss

    def pooled_point(backend):
        return roll.FPRAtTPRLoss(density=pooled(backend), reduction="none")

    def compiled_pairs(backend):
        loss = LOSSES["pairs"](backend).eval()
        return torch.compile(loss, fullgraph=True, backend="aot_eager") if backend == "triton" else loss

    scores, labels = (part[:, None] for part in awkward.draw(100))
    refused = [
        part
        for make in (scheduled, compiled_pairs)
        for part in evaluate(make("triton"), scores.to(device), 2 * labels.to(device))
    ]
    return {
        "compiled, at the end of a schedule": errors(scheduled, scores, labels, None, device)[0],
        "compiled pairs, in evaluation": errors(compiled_pairs, scores, labels, None, device)[0],
        "a point of the pooled density": errors(pooled_point, scores, labels, None, device)[0],
        "bad labels": 0 if all(part.isnan().all() for part in refused) else math.inf,
    }


def interpret():
    warnings.simplefilter("ignore")
    single = awkward_errors("cpu", torch.float32) | long_errors("cpu", 5000)
    single |= interface_errors("cpu")
    return {"float32": single, "float64": awkward_errors("cpu", torch.float64, ["pairs", "isj"])}


def compile_for(capability):
    """Call the losses, but in place of running each kernel, compile it for a card that need not be here."""
    import triton
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource
    from triton.runtime.jit import mangle_type

    from roll.fused import launch, launch_pairs

    compiled = []

    class Compiling:
        def __init__(self, kernel):
            self.kernel = kernel

        def __getitem__(self, grid):
            return self.compile

        def compile(self, *values, num_warps):
            given = list(zip(self.kernel.params, values, strict=True))
            fixed = {param.name: value for param, value in given if param.is_constexpr}
            types = {p.name: "constexpr" if p.is_constexpr else mangle_type(value) for p, value in given}
            types |= {p.name: "i32" for p, _ in given if p.do_not_specialize}
            source, target = ASTSource(self.kernel, types, fixed), GPUTarget("cuda", capability, 32)
            if triton.compile(source, target, {"num_warps": num_warps}).asm["cubin"]:
                compiled.append(self.kernel.__name__)

    for name in ("describe", "solve", "spread"):
        setattr(launch, name, Compiling(getattr(launch, name)))
    for name in ("measure", "deposit", "convolve", "collect"):
        setattr(launch_pairs, name, Compiling(getattr(launch_pairs, name)))
    launch.require_card = launch_pairs.require_card = lambda scores: None
    scores, labels = awkward.draw(5000)
    for loss in ("pairs", "isj"):
        LOSSES[loss]("triton")(scores[:256], labels[:256])
        LOSSES[loss]("triton")(scores.double(), labels, labels + 1)
    return compiled


if __name__ == "__main__":
    print(json.dumps(interpret() if sys.argv[1] == "interpret" else compile_for(int(sys.argv[1]))))
