"""PyOpenCL's side of bench/compare.exs. Each line of input is a work and a count, and is answered with seconds."""
import sys
import time

import numpy as np
import pyopencl as cl
import pyopencl.tools

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
kernel = cl.Kernel(cl.Program(context, sys.argv[1]).build(), "k")
kernel.set_scalar_arg_dtypes([None, np.int32, np.int32])
pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))
few, many = np.ones(4 << 10, np.uint8), np.ones(256 << 20, np.uint8)
small, large = (cl.Buffer(context, cl.mem_flags.READ_WRITE, data.nbytes) for data in (few, many))


def enqueue(n):
    return kernel(queue, (1,), (1,), small, n, n)


drain = enqueue


def round_trip(n):
    enqueue(n).wait()


def small_transfer(n):
    # Dropping a transfer's event would wait for it.
    written = cl.enqueue_copy(queue, small, few, is_blocking=False)
    enqueue(n)
    cl.enqueue_copy(queue, np.empty_like(few), small)
    return written


def write(_):
    cl.enqueue_copy(queue, large, many)


def read(_):
    cl.enqueue_copy(queue, many, large)


def churn(n):
    cl.enqueue_fill_buffer(queue, pool.allocate(64 << 20), np.int32(n), 0, 64 << 20).wait()


for line in sys.stdin:
    name, count = line.split()
    once = globals()[name]
    began = time.perf_counter()
    for n in range(int(count), 0, -1):
        once(n)
    submitted = time.perf_counter()
    queue.finish()
    ended = time.perf_counter() if name == "drain" else submitted
    print(f"{ended - began:.9f}", flush=True)
