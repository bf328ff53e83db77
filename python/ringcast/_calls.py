"""Python's values to the JSON that the library reads, and its report back."""

from __future__ import annotations

import atexit
import json
import os
import re
import threading
import warnings
from typing import Any, Iterable, Mapping, Union

from . import _core
from ._results import Error, PredictionWarning, Record

Path = Union[str, "os.PathLike[str]"]
Paths = Union[Path, Iterable[Path]]
Sizes = Union[int, str, Iterable[Union[int, str]], Mapping[str, Any]]

_core.use_data_folder(os.fsencode(os.path.join(os.path.dirname(os.path.realpath(__file__)), _core.data_from_module)))
atexit.register(_core.end_all_calls)


def given(**arguments: Any) -> Record:
    return {name: value for name, value in arguments.items() if value is not None}


def kernel_list(fields: Record, shapes: Any) -> Any:
    if shapes is None or isinstance(shapes, (str, os.PathLike)):
        return fields | given(shapes=shapes)
    try:
        if hasattr(shapes, "notna"):
            shapes = shapes.astype(object).where(shapes.notna(), None).to_dict("records")
        return [fields | given(**row) for row in shapes]
    except (TypeError, ValueError) as cause:
        raise Error("kernel: shapes must be a list of dicts, a DataFrame or a CSV file") from cause


def plain(value: Any) -> Any:
    if isinstance(value, (os.PathLike, bytes)):
        return os.fsdecode(value)
    if isinstance(value, type):  # such as numpy.float16
        return value.__name__
    if hasattr(value, "tolist"):  # of numpy or pandas
        return value.tolist()
    return dict(value) if isinstance(value, Mapping) else list(value)


ARGUMENT_OF_OPTION = {"node-type": "node_types"} | {
    name: name.replace("-", "_")
    for name in """topology nodes gpus ranks scale-up network transport hosts placement model library launch env
    env-file set tuner graph msccl sizes dtype root in-place detail explain shapes scaling clock jobs expect collective
    tolerance output device gpu-only workload measured within conf plan commands""".split()
}


def with_argument_names(message: str) -> str:
    """The library names the program's options: --env-file is env_file= here. Those of other tools stay."""

    def renamed(option: re.Match[str]) -> str:
        return ARGUMENT_OF_OPTION[option[1]] + "=" if option[1] in ARGUMENT_OF_OPTION else option[0]

    return re.sub(r"(?<![^ (])--([a-z][a-z_-]*)", renamed, message)


def report_of(call: str, **arguments: Any) -> Record:
    try:
        text = json.dumps(given(**arguments), default=plain, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as cause:
        raise Error(f"{call}: arguments must be text, finite numbers, paths, lists or dicts: {cause}") from cause
    printed, error = getattr(_core, call)(call, text, threading.current_thread() is threading.main_thread())
    if error:
        raise Error(with_argument_names(error.decode(errors="replace")))
    report: Record = json.loads(printed)
    failures = report.get("failures", [])
    failed = [f"{len(failures)} of the points failed, the first with: {failures[0]['error']}"] if failures else []
    for message in report["warnings"] + failed:
        warnings.warn(with_argument_names(message), PredictionWarning, stacklevel=3)
    return report
