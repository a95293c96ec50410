"""The peers of bench/nx.exs: XLA through JAX for training, and ONNX Runtime for embeddings."""

import os
import sys

import jax
import jax.numpy as jnp
import numpy as np
from serve import load, serve

STEPS = int(sys.argv[2])
x, y = (jnp.asarray(load(name)) for name in ["x", "y"])
first = [[jnp.asarray(load(f"dense_{layer}_{name}")) for name in ["kernel", "bias"]] for layer in range(3)]


def loss(layers, x, y):
    for kernel, bias in layers[:-1]:
        x = jax.nn.relu(x @ kernel + bias)
    logits = x @ layers[-1][0] + layers[-1][1]
    return -(y * jax.nn.log_softmax(logits)).sum(-1).mean()


@jax.jit
def sgd(layers, x, y):
    return jax.tree.map(lambda p, g: p - 0.01 * g, layers, jax.grad(loss)(layers, x, y))


@jax.jit
def adam(state, x, y):
    layers, means, squares, count = state
    gradients, count = jax.grad(loss)(layers, x, y), count + 1
    means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, gradients)
    squares = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, squares, gradients)

    def update(p, m, v):
        return p - 0.001 * (m / (1 - 0.9**count)) / (jnp.sqrt(v / (1 - 0.999**count) + 1e-15) + 1e-8)

    return jax.tree.map(update, layers, means, squares), means, squares, count


def train(step, state):
    for _ in range(STEPS):
        state = step(state, x, y)
    return state


zeros, no_steps = jax.tree.map(jnp.zeros_like, first), jnp.int32(0)
jobs = {
    "sgd": lambda: train(sgd, first)[-1][0],
    "adam": lambda: train(adam, (first, zeros, zeros, no_steps))[0][-1][0],
}
greeting = f"JAX {jax.__version__} on {jax.devices()[0].device_kind}"

if len(sys.argv) > 3:
    import onnxruntime
    from tokenizers import Tokenizer

    session = onnxruntime.InferenceSession(os.path.join(sys.argv[3], "model.onnx"))
    tokenizer = Tokenizer.from_file(os.path.join(sys.argv[3], "tokenizer.json"))
    tokenizer.enable_truncation(128)
    tokenizer.enable_padding(length=128)
    with open(os.path.join(sys.argv[1], "texts"), encoding="utf-8") as file:
        texts = file.read().splitlines()

    def embed():
        encoded = tokenizer.encode_batch(texts)
        fields = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
        inputs = {name: np.array([getattr(text, field) for text in encoded]) for name, field in fields.items()}
        mask = inputs["attention_mask"][:, :, None].astype(np.float32)
        return (session.run(None, inputs)[0] * mask).sum(1) / mask.sum(1)

    jobs["embed"] = embed
    greeting += f", ONNX Runtime {onnxruntime.__version__}"

serve(greeting, jobs, jax.block_until_ready, np.asarray)
