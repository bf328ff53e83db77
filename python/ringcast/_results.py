"""What the calls return and raise."""

from __future__ import annotations

from typing import Any, Iterable

Record = dict[str, Any]


class Error(Exception):
    """A call could not be answered. The message is one line that names the cause."""

    __module__ = "ringcast"


class PredictionWarning(UserWarning):
    """Something was assumed, ignored or left out, so the answer may not be to the question that was meant."""

    __module__ = "ringcast"


def flattened(record: Record, prefix: str = "") -> Record:
    flat: Record = {}
    for key, value in record.items():
        flat.update(flattened(value, f"{prefix}{key}_") if isinstance(value, dict) else {prefix + key: value})
    return flat


class Results(list[Record]):
    """A list of dicts, which `pandas.DataFrame` takes as it is.

    A field with parts has a key for each, joined by "_". `report` is all that the program prints with `--format json`,
    and `warnings` are its warnings.
    """

    def __init__(self, records: Iterable[Record], report: Record) -> None:
        super().__init__(map(flattened, records))
        self.report = report
        self.warnings: list[str] = report["warnings"]


class Diagnosis(Results):
    """A record for each host, with its `verdict`, its `cause`, what to `check` and the `cure`."""

    @property
    def passed(self) -> bool:
        """Whether the program would exit with status 0."""
        return bool(self.report["passed"])

    @property
    def summary(self) -> str:
        """The verdict in one line."""
        return str(self.report["summary"])

    @property
    def points(self) -> list[Record]:
        """A record for each size of each run, with `measured_us` beside the predicted `time_us`."""
        return [
            {key: run[key] for key in ("file", "line", "collective", "nodes", "ranks", "verdict")} | point
            for run in self.report["runs"]
            for point in run["results"]
        ]
