"""PyOpenCL's side of bench/arrays.exs. It answers each line naming a job with that job's milliseconds."""

import sys
import time

import numpy as np
import pyopencl as cl
import pyopencl.array as array
from pyopencl.algorithm import RadixSort
from pyopencl.elementwise import ElementwiseKernel
from pyopencl.scan import InclusiveScanKernel
from pyopencl.tools import ImmediateAllocator, MemoryPool

name, length, sort_length = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
device = next(d for p in cl.get_platforms() for d in p.get_devices() if d.name.strip() == name)
context = cl.Context([device])
queue = cl.CommandQueue(context)
pool = MemoryPool(ImmediateAllocator(queue))
random = np.random.default_rng(1)


def upload(values):
    return array.to_device(queue, values, allocator=pool)


x, y = (upload(random.random(length, dtype=np.float32)) for _ in range(2))
integers = upload(random.integers(-100, 100, length, dtype=np.int32))
keys = upload(random.integers(0, 2**32, sort_length, dtype=np.uint32))
axpy = ElementwiseKernel(context, "float *z, float k, float *x, float *y", "z[i] = k * x[i] + y[i]")
scan = InclusiveScanKernel(context, np.int32, "a + b", neutral="0")
sort = RadixSort(context, "unsigned *keys", key_expr="keys[i]", sort_arg_names=["keys"])

jobs = {
    "expression": lambda: 2 * x + y,
    "fused": lambda: axpy(array.empty_like(x), np.float32(2), x, y),
    "sum": lambda: array.sum(x).get(),
    "dot": lambda: array.dot(x, y).get(),
    "scan": lambda: scan(integers, array.empty_like(integers), allocator=pool),
    "sort": lambda: sort(keys, key_bits=32, allocator=pool),
}

print(f"PyOpenCL {cl.VERSION_TEXT}, driver {device.driver_version}", flush=True)
for line in sys.stdin:
    began = time.perf_counter()
    jobs[line.strip()]()
    queue.finish()
    print((time.perf_counter() - began) * 1000, flush=True)
