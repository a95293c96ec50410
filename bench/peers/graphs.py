"""XLA's side of bench/graphs.exs, through JAX."""

import jax
import jax.numpy as jnp
import numpy as np
from serve import load, serve

x, rows, gain, bias = (jnp.asarray(load(name)) for name in ["x", "rows", "gain", "bias"])


@jax.jit
def one(x, k):
    return x * k


@jax.jit
def ten(x, k):
    y = jnp.abs(x * k - 0.5) + x
    return -jnp.minimum(jnp.maximum(y * y, 0.25) * k, 9) + 1


@jax.jit
def layer_norm(x, gain, bias):
    mean, variance = x.mean(-1, keepdims=True), x.var(-1, keepdims=True)
    return (x - mean) * jax.lax.rsqrt(variance + 1e-5) * gain + bias


softmax = jax.jit(jax.nn.softmax)

jobs = {
    "one": lambda: one(x, 1.5),
    "ten": lambda: ten(x, 1.5),
    "softmax": lambda: softmax(rows),
    "layer_norm": lambda: layer_norm(rows, gain, bias),
}

serve(f"JAX {jax.__version__} on {jax.devices()[0].device_kind}", jobs, jax.block_until_ready, np.asarray)
