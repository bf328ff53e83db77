"""Predicts how multi-GPU machines perform.

    >>> import pandas, ringcast
    >>> pandas.DataFrame(ringcast.predict("all_reduce", topology="mi300x-8", nodes=4, sizes=["1M", "1G"]))

Every call returns a list of dicts, with the fields that the program prints with `--format json`. Every call releases
the GIL, may run beside others, and stops on Ctrl-C. Bad input raises `Error`.

`**system` stands for the keys of a scenario's system: `topology`, `nodes`, `gpus`, `ranks`, `node_types`, `scale_up`,
`network`, `transport`, `hosts`, `placement`, `model`, `library`, `launch`, `env`, `env_file`, `set`, `tuner`, `graph`
and `msccl`. None means the default.
"""

from __future__ import annotations

from typing import Any, Iterable, Mapping

from . import _core
from ._calls import Path, Paths, Sizes, given, kernel_list, report_of
from ._results import Diagnosis, Error, PredictionWarning, Record, Results

__all__ = [
    "predict", "kernel", "run", "diagnose", "calibrate", "tune",
    "Results", "Diagnosis", "Record", "Error", "PredictionWarning",
]
__version__ = _core.version


def predict(
    collective: str,
    *,
    sizes: Sizes | None = None,
    dtype: str | None = None,
    root: int | None = None,
    in_place: bool = False,
    detail: str | None = None,
    explain: bool = False,
    **system: Any,
) -> Results:
    """Times a collective, such as "all_reduce", with a record for each size.

    `sizes` is one size or several, as bytes or as "64M", or `{"from": "1K", "to": "1G", "factor": 4}`; the default is
    each doubling from 8 bytes to 8 GiB. A record has `time_us`, its band from `low_us` to `high_us`, `busbw_GBps`,
    the library's `algorithm`, `protocol` and `channels`, and the `limit`. `explain` adds the reasons.
    """
    call = given(kind=collective or "", sizes=sizes, dtype=dtype, root=root, in_place=in_place, detail=detail)
    report = report_of("predict", collective=call, explain=explain, system=given(**system))
    return Results(report["results"], report)


def kernel(
    family: str,
    *,
    model: Path,
    shapes: Path | Iterable[Mapping[str, Any]] | None = None,
    set: str | Iterable[str] | None = None,
    **fields: Any,
) -> Results:
    """Times kernels of a family, such as "gemm", on one GPU, with a record for each.

    `fields` are the family's, as in `kernel("gemm", model="mi300x", dtype="bf16", m=4096, n=4096, k=4096)`. For many
    kernels, `shapes` is a list of dicts, a DataFrame or a CSV file, and `fields` fill what those leave out. `set`
    holds what-ifs, such as "gpu.compute_units=152".
    """
    report = report_of("kernel", model=model, set=set, shapes=kernel_list(given(family=family, **fields), shapes))
    return Results(report["results"], report)


def run(scenario: Path | Mapping[str, Any], *, jobs: int | None = None, explain: bool = False) -> Results:
    """Runs a scenario's variants and sweep, with a record for each result of each point.

    `scenario` is a file, or a dict with the same keys, whose paths are relative to the working folder. `jobs` points
    run at once; the default is one for each core. A point that fails gives a warning, and a record with `error`.
    If all fail, that is an `Error`.
    """
    if isinstance(scenario, Mapping):
        scenario = {"version": 1, **scenario}
    report = report_of("run", scenario=scenario, jobs=jobs, explain=explain)
    return Results(report["results"] + report["failures"], report)


def diagnose(
    logs: Paths,
    *,
    expect: Path | None = None,
    collective: str | None = None,
    tolerance: str | None = None,
    **system: Any,
) -> Diagnosis:
    """Says whether logs of rccl-tests, nccl-tests or TransferBench are normal, with a record for each host.

    `logs` are files, or folders of them. `expect` is a reference topology, and `hosts` lists the hosts that should be
    there. `collective` is for logs that do not name theirs. A `tolerance` such as "10%" replaces the model's band.
    A slow machine is no error: see the result's `passed`.
    """
    report = report_of(
        "diagnose", logs=logs, expect=expect, collective=collective, tolerance=tolerance, system=given(**system)
    )
    return Diagnosis(report["hosts"], report)


def calibrate(
    files: Paths,
    *,
    output: Path,
    collective: str | None = None,
    device: str | None = None,
    gpu_only: bool = False,
    **system: Any,
) -> Results:
    """Fits a model to logs, tuning tables, counter profiles or measured steps, with a record for each fit.

    The model is written to `output`, which other calls then take as `model`. `**system` describes the machine that was
    measured, and its `model` is the one to start from. `device` names a board in CLBlast's database. `gpu_only` leaves
    the host's and the network's parameters as they are. A record has the errors `before`, `in_sample` and
    `cross_validated`, as in `in_sample_mean_percent`.
    """
    report = report_of(
        "calibrate", files=files, output=output, collective=collective, device=device, gpu_only=gpu_only,
        system=given(**system),
    )
    return Results(report["fits"], report)


def tune(
    collectives: str | Iterable[str] | None = None,
    *,
    sizes: Sizes | None = None,
    dtype: str | None = None,
    workload: Path | Mapping[str, Any] | None = None,
    measured: Paths | None = None,
    within: str | None = None,
    output: Path | None = None,
    conf: Path | None = None,
    plan: Path | None = None,
    commands: Path | None = None,
    **system: Any,
) -> Results:
    """Finds settings that beat the library's own choice, with a record for each collective and size.

    A record has the advised `algorithm`, `protocol`, `channels` and `time_us`, the library's `default_time_us`, and
    `changed`. `workload` is a scenario of a step or a trace, in place of the collectives and the system.
    `measured` are logs to decide by. Among settings `within` "2%" of the best, the fewest channels win. `output` is the
    tuner CSV to write and `conf` the conf file; `plan` and `commands` get what is still worth measuring.
    """
    scenario = given(scenario={"version": 1, **workload}) if isinstance(workload, Mapping) else given(workload=workload)
    report = report_of(
        "tune", collectives=collectives, sizes=sizes, dtype=dtype, measured=measured, within=within, output=output,
        conf=conf, plan=plan, commands=commands, system=given(**system), **scenario,
    )
    return Results(report["results"], report)
