"""Does the module give what the program gives, as records that pandas takes?"""

import json
import os
import pickle
import runpy
import subprocess
from pathlib import Path

import numpy
import pandas
import pytest

import ringcast

NODE = {"topology": "mi300x-8"}
GEMM = {"model": "gfx942", "dtype": "bf16"}


def printed(command):
    program = [os.environ["RINGCAST_PROGRAM"], *command.split(), "--format", "json"]
    return json.loads(subprocess.run(program, capture_output=True).stdout)


def test_predict_agrees_with_the_program():
    results = ringcast.predict(
        "all_gather", **NODE, nodes=2, sizes=["1M", 2**30], env={"NCCL_MAX_NCHANNELS": 8}, set="nic.bandwidth=50%",
        network={"kind": "fat-tree", "oversubscription": 2}, library=None,
    )
    assert results == printed(
        "predict all_gather --topology mi300x-8 --nodes 2 --sizes 1M,1G --env NCCL_MAX_NCHANNELS=8 "
        "--set nic.bandwidth=50% --network fat-tree,oversubscription=2"
    )["results"]
    assert list(pandas.DataFrame(results)["bytes"]) == [2**20, 2**30]
    assert pickle.loads(pickle.dumps(results)).report == results.report


def test_arguments_may_be_numpy_values_paths_and_ranges():
    plain = ringcast.predict("reduce", **NODE, nodes=2, gpus=[0, 1, 2, 3], sizes=[1024, 2048])
    assert plain == ringcast.predict(
        "reduce", topology=Path("topologies/mi300x-8.xml"), nodes=numpy.int64(2), gpus=range(4),
        sizes=2.0 ** numpy.arange(10, 12),
    )


def test_kernels_from_fields_a_frame_or_a_file(tmp_path):
    one = ringcast.kernel("gemm", **GEMM, m=64, n=128, k=256)
    assert one.report == printed("kernel gemm --model gfx942 --dtype bf16 -m 64 -n 128 -k 256")
    assert one[0]["demands_us_memory"] == one.report["results"][0]["demands_us"]["memory"]
    shapes = pandas.DataFrame([{"m": 64, "n": 128}, {"m": 32, "n": 128, "k": 512}])
    many = ringcast.kernel("gemm", **GEMM, k=256, shapes=shapes)
    assert many[0] == one[0] and many[1]["k"] == 512
    assert many == ringcast.kernel("gemm", **GEMM, k=256, shapes=shapes.convert_dtypes())
    shapes[["m", "n"]].to_csv(tmp_path / "shapes.csv", index=False)
    assert ringcast.kernel("gemm", **GEMM, k=256, shapes=tmp_path / "shapes.csv")[0] == one[0]


def test_run_from_a_file_or_a_dict():
    file = Path("scenarios/degraded-links.json")
    assert ringcast.run(file).report == ringcast.run(json.loads(file.read_text())).report == printed(f"run {file}")


def test_a_failed_point_is_a_record_and_a_warning():
    scenario = {
        "system": NODE,
        "workload": {"collective": {"kind": "reduce", "sizes": "1M"}},
        "sweep": {"system.gpus": [8, 9]},
    }
    with pytest.warns(ringcast.PredictionWarning, match="1 of the points failed") as caught:
        table = pandas.DataFrame(ringcast.run(scenario))
    assert caught[0].filename == __file__
    assert list(table["gpus"]) == [8, 9] and list(table["error"].isna()) == [True, False]


def test_diagnose_finds_the_slow_host():
    fleet = ringcast.diagnose("examples/delivery", **NODE, hosts="node[01-16]")
    verdicts = pandas.DataFrame(fleet).set_index("name")["verdict"]
    assert not fleet.passed and fleet.summary.startswith("FAIL")
    assert list(verdicts[["node01", "node05"]]) == ["healthy", "slow"]
    sound = ringcast.diagnose(["examples/acceptance/all_reduce.log"], **NODE)
    assert sound.passed and len(sound.points) == 11


def test_calibrate_writes_a_model_that_predict_takes(tmp_path):
    model = tmp_path / "ours.json"
    (fit,) = ringcast.calibrate("examples/acceptance/all_reduce.log", output=model, **NODE)
    assert fit["in_sample_mean_percent"] < fit["before_mean_percent"]
    assert ringcast.predict("all_reduce", **NODE, model=model, sizes="1M").report["model"] == str(model)


def test_tune_writes_rules_that_predict_obeys(tmp_path):
    job = {**NODE, "nodes": 4, "sizes": "256K"}
    (advice,) = ringcast.tune("all_reduce", **job, output=tmp_path / "tuner.csv")
    (tuned,) = ringcast.predict("all_reduce", **job, tuner=tmp_path / "tuner.csv")
    assert advice["changed"] and tuned["time_us"] == pytest.approx(advice["time_us"])


def test_tune_takes_a_workload_as_a_dict():
    ops = [{"collective": {"kind": "all_reduce", "size": "256K"}}]
    step = ringcast.tune(workload={"system": {**NODE, "nodes": 4}, "workload": {"ops": ops}}).report["step"]
    assert step["time_us"] < step["default_time_us"]


@pytest.mark.parametrize("call, message", [
    (lambda: ringcast.predict("all_reduce", **NODE, node=2), "did you mean 'nodes'"),
    (lambda: ringcast.predict("all_reduce", **NODE, nodes=float("nan")), "finite numbers"),
    (lambda: ringcast.predict("all_reduce", **NODE, nodes=object()), "arguments must be"),
    (lambda: ringcast.predict("all_reduce"), "topology"),
    (lambda: ringcast.kernel("gemm", **GEMM, shapes=[1]), "list of dicts"),
    (lambda: ringcast.run("none.json"), "none.json: cannot read"),
    (lambda: ringcast.diagnose("none.log", **NODE), "none.log"),
    (lambda: ringcast.calibrate([], output="none.json"), "give the measurements"),
    (lambda: ringcast.tune(**NODE, gpus=1), "nothing to tune"),
    (lambda: ringcast.tune(), "give topology=, or workload="),
])
def test_bad_input_raises_the_one_error(call, message):
    with pytest.raises(ringcast.Error, match=message):
        call()


# Each rank's 2 x 127/128 of the message cross the NICs, so the bus bandwidth is theirs together, at most 50 GB/s each.
def test_the_example_sweeps_nics_as_the_manual_shows(capsys):
    table = runpy.run_path("examples/nic_sweep.py")["table"]
    assert list(table["nic.count"]) == [1, 2, 4, 8]
    assert (table["busbw_GBps"] / table["nic.count"]).between(35, 50).all()
    page = Path("docs/guides/python.md").read_text()
    assert capsys.readouterr().out in page
