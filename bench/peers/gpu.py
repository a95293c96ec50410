"""The libraries' sides of bench/gpu.exs, on the device that its second argument names. A job is "LIBRARY.NAME"."""

import ctypes
import ctypes.util
import importlib.util
import os
import sys

import numpy as np
from serve import load, serve

jobs, versions, waits = {}, [], []


def vendor():
    """CuPy calls cuBLAS, Thrust and cuFFT, or on AMD their kin."""
    import cupy

    square, keys, signals, signal = (cupy.asarray(load(name)) for name in ["square", "keys", "signals", "signal"])
    versions.append(f"CuPy {cupy.__version__}")
    waits.append(cupy.cuda.Device().synchronize)
    jobs["vendor.matmul"] = lambda: square @ square
    jobs["vendor.sort"] = lambda: cupy.sort(keys)
    jobs["vendor.fft_rows"] = lambda: cupy.fft.fft(signals)
    jobs["vendor.fft"] = lambda: cupy.fft.fft(signal)


def clblast(queue, upload, path):
    gemm, size, pointer, number = ctypes.CDLL(path).CLBlastSgemm, ctypes.c_size_t, ctypes.c_void_p, ctypes.c_float
    matrix = [pointer, size, size]
    gemm.argtypes = [*[ctypes.c_int] * 3, *[size] * 3, number, *matrix, *matrix, number, *matrix, pointer, pointer]
    row_major, as_it_is = 101, 111

    def product(left, right):
        a, b = upload(load(left)), upload(load(right))
        c = upload(np.zeros((a.shape[0], b.shape[1]), np.float32))
        of_a, of_b, of_c = ((it.data.int_ptr, 0, it.shape[1]) for it in (a, b, c))

        def job(keeping=(a, b)):
            status = gemm(row_major, as_it_is, as_it_is, *c.shape, a.shape[1], 1, *of_a, *of_b, 0, *of_c,
                          ctypes.byref(pointer(queue.int_ptr)), None)
            assert status == 0, f"CLBlast gave {status}"
            return c

        return job

    versions.append("CLBlast")
    jobs["CLBlast.matmul"] = product("square", "square")
    jobs["CLBlast.matmul_deep"] = product("wide", "tall")


def vkfft(queue, upload):
    from pyvkfft.version import vkfft_version
    from pyvkfft.opencl import VkFFTApp

    def transform(name):
        source, target = upload(load(name)), upload(load(name))
        plan = VkFFTApp(source.shape, source.dtype, queue, ndim=1, inplace=False)
        return lambda: plan.fft(source, target)

    versions.append(f"VkFFT {vkfft_version()}")
    jobs["VkFFT.fft_rows"] = transform("signals")
    jobs["VkFFT.fft"] = transform("signal")


def on_opencl():
    import pyopencl as cl
    import pyopencl.array

    device = next(d for p in cl.get_platforms() for d in p.get_devices() if d.name.strip() == sys.argv[2])
    queue = cl.CommandQueue(cl.Context([device]))
    waits.append(queue.finish)

    def upload(array):
        return pyopencl.array.to_device(queue, array)

    if path := os.environ.get("CLBLAST") or ctypes.util.find_library("clblast"):
        clblast(queue, upload, path)
    if importlib.util.find_spec("pyvkfft"):
        vkfft(queue, upload)


if importlib.util.find_spec("cupy"):
    vendor()
if importlib.util.find_spec("pyopencl"):
    on_opencl()

serve(", ".join(versions) or "No library was found; see --help", jobs, lambda _: [wait() for wait in waits],
      lambda result: result.get())
