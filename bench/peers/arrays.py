"""NumPy's and XLA's sides of bench/arrays.exs. A job is called "NumPy.NAME" or "XLA.NAME"."""

import importlib.util
import inspect
from functools import partial

import numpy as np
from serve import load, serve


def softmax(xp, rows):
    powers = xp.exp(rows - rows.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def applied(name):
    return lambda xp, x: getattr(xp, name)(x)


# Each takes NumPy or JAX's copy of it, and then inputs by their names.
JOBS = {
    "axpy": lambda xp, x, y: 2 * x + y,
    "transpose": lambda xp, matrix: matrix.T.copy(),
    "filter": lambda xp, x: x[x < 0.5],
    "histogram": lambda xp, x: xp.histogram(x, 256, range=(0, 1))[0].astype(np.int32),
    "sum": lambda xp, x: x.sum(),
    "argmax": lambda xp, x: x.argmax().astype(np.int32),
    "square": lambda xp, x: x**2,
    "pow": lambda xp, x, y: x**y,
    "atan2": lambda xp, x, y: xp.atan2(x, y),
    "acosh": lambda xp, above_one: xp.acosh(above_one),
    "log": lambda xp, above_one: xp.log(above_one),
    "log2": lambda xp, above_one: xp.log2(above_one),
    "log10": lambda xp, above_one: xp.log10(above_one),
    **{name: applied(name) for name in "exp expm1 log1p sqrt cbrt sin cos tan asin acos atan".split()},
    **{name: applied(name) for name in "sinh cosh tanh asinh atanh floor".split()},
    "softmax": softmax,
    "scan": lambda xp, integers: xp.cumsum(integers, dtype=np.int32),
    "sort": lambda xp, keys: xp.sort(keys, stable=False),
    "argsort": lambda xp, keys: xp.argsort(keys, stable=True).astype(np.int32),
    "sort_rows": lambda xp, short_rows: xp.sort(short_rows, stable=False),
    "matmul": lambda xp, square: square @ square,
    "matmul_deep": lambda xp, wide, tall: wide @ tall,
    "fft_rows": lambda xp, signals: xp.fft.fft(signals),
    "fft": lambda xp, signal: xp.fft.fft(signal),
}


def bound(job, xp, compile=lambda job: job):
    inputs = [xp.asarray(load(name)) for name in list(inspect.signature(job).parameters)[1:]]
    return partial(compile(partial(job, xp)), *inputs)


def in_a_row(add, x):
    total = x
    for _ in range(1000):
        total = add(total, x)
    return total


jobs = {f"NumPy.{name}": bound(job, np) for name, job in JOBS.items()}
greeting, finish = f"NumPy {np.__version__}", lambda result: result

if importlib.util.find_spec("jax"):
    import jax
    import jax.numpy as jnp

    # XLA cannot compile a result whose size comes from the data.
    jobs |= {f"XLA.{name}": bound(job, jnp, jax.jit) for name, job in JOBS.items() if name != "filter"}
    jobs["XLA.small"] = partial(in_a_row, jax.jit(jnp.add), jnp.asarray(load("small")))
    greeting, finish = f"{greeting}, and XLA in JAX {jax.__version__}", jax.block_until_ready

serve(greeting, jobs, finish, np.asarray)
