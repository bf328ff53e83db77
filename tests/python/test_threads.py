"""Is the module safe beside threads, signals and the interpreter's exit?"""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import ringcast

# Each would run for half a minute or more.
LONG_CALLS = [
    'predict("all_reduce", topology="mi300x-8", nodes=8, sizes="256M", detail="chunk")',
    'predict("alltoall", topology="mi300x-8", nodes=1024, sizes=range(2**20, 2**30, 2**17))',
    'run({"system": {"topology": "mi300x-8", "nodes": 8}, "sweep": {"system.gpus": [8, 7, 6, 5]},'
    ' "workload": {"collective": {"kind": "all_reduce", "sizes": "256M", "detail": "chunk"}}})',
]


def answers(nodes):
    shared = ringcast.predict("alltoall", topology="mi300x-8", nodes=nodes, sizes="8M", detail="chunk")
    assert shared[0]["engine"] == "simgrid"
    gemm = ringcast.kernel("gemm", model="gfx942", dtype="bf16", m=1000 * nodes, n=4096, k=4096)
    return shared, gemm, ringcast.run("scenarios/overlap.json")


def test_eight_threads_give_the_digits_of_one():
    counts = [2, 3, 4] * 8
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(answers, counts)) == list(map(answers, counts[:3])) * 8


# The call waits for a pipe that only another Python thread fills.
def test_a_call_releases_the_gil(tmp_path):
    pipe = tmp_path / "scenario.json"
    os.mkfifo(pipe)
    with open("scenarios/channel-gate.json") as file:
        threading.Timer(0.2, pipe.write_text, [file.read()]).start()
    assert ringcast.run(pipe) == ringcast.run("scenarios/channel-gate.json")


# As a terminal or Jupyter does, the signal goes to the helpers too.
@pytest.mark.parametrize("call", LONG_CALLS, ids=["in SimGrid", "in a sweep", "in workers"])
def test_ctrl_c_ends_a_call_and_the_next_one_works(call):
    script = f"""
import os, signal, threading
from ringcast import *
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(1, os.killpg, [0, {signal.SIGINT.value}]).start()
try:
    {call}
except KeyboardInterrupt:
    print(predict("alltoall", topology="mi300x-8", nodes=2, sizes="8M", detail="chunk")[0]["engine"])
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, start_new_session=True, timeout=60)
    assert (ended.stdout, ended.returncode) == (b"simgrid\n", 0), ended.stderr


def test_the_interpreter_may_exit_during_a_daemon_threads_call():
    script = f"""
import threading, time
from ringcast import *
threading.Thread(target=lambda: {LONG_CALLS[1]}, daemon=True).start()
time.sleep(0.5)
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (ended.stderr, ended.returncode) == (b"", 0)
