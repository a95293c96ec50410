"""What the Python peers share. Their first argument is a folder with their inputs."""

import os
import sys
import time

import numpy as np


def load(name):
    return np.load(os.path.join(sys.argv[1], name + ".npy"))


def serve(greeting, jobs, finish, to_numpy):
    """Answers "time JOB" with milliseconds, and "result JOB" with the path of a file that has the job's result."""
    print(greeting, flush=True)
    for line in sys.stdin:
        request, job = line.split()
        if request == "time":
            began = time.perf_counter()
            finish(jobs[job]())
            print(f"{(time.perf_counter() - began) * 1000:.6f}", flush=True)
        else:
            path = os.path.join(sys.argv[1], "result")
            to_numpy(jobs[job]()).tofile(path)
            print(path, flush=True)
