"""PyOpenCL's side of bench/arrays.exs, on the device that its second argument names."""

import sys

import numpy as np
import pyopencl as cl
import pyopencl.array as array
from pyopencl.algorithm import RadixSort
from pyopencl.elementwise import ElementwiseKernel
from pyopencl.scan import InclusiveScanKernel
from pyopencl.tools import ImmediateAllocator, MemoryPool
from serve import load, serve

device = next(d for p in cl.get_platforms() for d in p.get_devices() if d.name.strip() == sys.argv[2])
context = cl.Context([device])
queue = cl.CommandQueue(context)
pool = MemoryPool(ImmediateAllocator(queue))

x, y, integers, keys = (array.to_device(queue, load(name), allocator=pool) for name in ["x", "y", "integers", "keys"])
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

serve(
    f"PyOpenCL {cl.VERSION_TEXT}, driver {device.driver_version}",
    jobs,
    lambda _: queue.finish(),
    lambda result: result.get() if isinstance(result, array.Array) else result,
)
