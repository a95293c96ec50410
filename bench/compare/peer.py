"""PyOpenCL's side of bench/compare.exs.

Each line of input is a work and a count, and is answered with seconds. A count of 0 asks for the work's result.
"""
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
    back = np.empty_like(few)
    cl.enqueue_copy(queue, back, small)
    return back, written


def write(_):
    cl.enqueue_copy(queue, large, many)


def read(_):
    cl.enqueue_copy(queue, many, large)


def read_fresh(_):
    return contents(large, many.nbytes)


def fill(buffer, size, word):
    cl.enqueue_fill_buffer(queue, buffer, np.int32(word), 0, size).wait()
    return buffer


def churn(n):
    return fill(pool.allocate(64 << 20), 64 << 20, n)


def contents(buffer, size):
    data = np.empty(size, np.uint8)
    cl.enqueue_copy(queue, data, buffer)
    return data


def result(once):
    """Does the work once on buffers that are set afresh, and sums the 32-bit words that it produces."""
    many.fill(1)
    fill(small, few.nbytes, 0)
    if once in (write, read):
        fill(large, many.nbytes, 3 if once is read else 0)
    made = once(5 if once is churn else 1)
    produced = {
        small_transfer: lambda: made[0],
        write: lambda: contents(large, many.nbytes),
        read: lambda: many,
        churn: lambda: contents(made, 64 << 20),
    }.get(once, lambda: contents(small, few.nbytes))()
    return produced.view(np.uint32).sum(dtype=np.uint64)


for line in sys.stdin:
    name, count = line.split()
    once = globals()[name]
    if count == "0":
        print(result(once), flush=True)
        continue
    began = time.perf_counter()
    for n in range(int(count), 0, -1):
        once(n)
    submitted = time.perf_counter()
    queue.finish()
    ended = time.perf_counter() if name == "drain" else submitted
    print(f"{ended - began:.9f}", flush=True)
