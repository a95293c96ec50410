"""PyOpenCL's side of bench/arrays.exs, on the inputs in a folder.

It answers "time JOB" with milliseconds, and "result JOB" with the path of a file that has the job's result.
"""

import os
import sys
import time

import numpy as np
import pyopencl as cl
import pyopencl.array as array
from pyopencl.algorithm import RadixSort
from pyopencl.elementwise import ElementwiseKernel
from pyopencl.scan import InclusiveScanKernel
from pyopencl.tools import ImmediateAllocator, MemoryPool

name, folder = sys.argv[1:]
device = next(d for p in cl.get_platforms() for d in p.get_devices() if d.name.strip() == name)
context = cl.Context([device])
queue = cl.CommandQueue(context)
pool = MemoryPool(ImmediateAllocator(queue))


def upload(file, dtype):
    return array.to_device(queue, np.fromfile(os.path.join(folder, file), dtype), allocator=pool)


x, y = upload("x", np.float32), upload("y", np.float32)
integers, keys = upload("integers", np.int32), upload("keys", np.uint32)
axpy = ElementwiseKernel(context, "float *z, float k, float *x, float *y", "z[i] = k * x[i] + y[i]")
scan = InclusiveScanKernel(context, np.int32, "a + b", neutral="0")
sort = RadixSort(context, "unsigned *keys", key_expr="keys[i]", sort_arg_names=["keys"])


def fused():
    z = array.empty_like(x)
    axpy(z, np.float32(2), x, y)
    return z


def scanned():
    totals = array.empty_like(integers)
    scan(integers, totals, allocator=pool)
    return totals


jobs = {
    "expression": lambda: 2 * x + y,
    "fused": fused,
    "sum": lambda: array.sum(x).get(),
    "dot": lambda: array.dot(x, y).get(),
    "scan": scanned,
    "sort": lambda: sort(keys, key_bits=32, allocator=pool)[0][0],
}

print(f"PyOpenCL {cl.VERSION_TEXT}, driver {device.driver_version}", flush=True)
for line in sys.stdin:
    request, job = line.split()
    if request == "time":
        began = time.perf_counter()
        jobs[job]()
        queue.finish()
        print(f"{(time.perf_counter() - began) * 1000:.6f}", flush=True)
    else:
        result, path = jobs[job](), os.path.join(folder, "result")
        (result.get() if isinstance(result, array.Array) else result).tofile(path)
        del result
        print(path, flush=True)
