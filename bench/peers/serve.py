"""What the Python peers share. Their first argument is a folder with their inputs."""

import functools
import os
import sys
import time

import numpy as np


@functools.cache
def load(name):
    return np.load(os.path.join(sys.argv[1], name + ".npy"))


def settle():
    """Waits until this process is idle. OpenBLAS's threads spin for a tenth of a second, on the next one's cores."""
    for _ in range(100):
        before = time.process_time()
        time.sleep(0.01)
        if time.process_time() - before < 0.002:
            return


def serve(greeting, jobs, finish, to_numpy):
    """Answers "has JOB" with true or false, "time JOB" with milliseconds, and "result JOB" with the path of a file that
    has the job's result."""
    print(greeting, flush=True)
    for line in sys.stdin:
        request, job = line.split()
        if request == "has":
            print(str(job in jobs).lower(), flush=True)
        elif request == "time":
            began = time.perf_counter()
            finish(jobs[job]())
            took = time.perf_counter() - began
            settle()
            print(f"{took * 1000:.6f}", flush=True)
        else:
            path = os.path.join(sys.argv[1], "result")
            to_numpy(jobs[job]()).tofile(path)
            print(path, flush=True)
