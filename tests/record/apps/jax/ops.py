# ptxas takes the unsigned maximum to be positive as an int too, in three of XLA's fusions.
import sys, numpy as np, jax, jax.numpy as jnp
def low_bits(np, a):
    return np.minimum(np.int32(2), np.maximum(a, np.uint32(5)).astype(np.int32)) & 7
def pipeline(np, a):
    sums = low_bits(np, np.sort(a * np.uint32(3))[::-1]).cumsum() + low_bits(np, a).sum()
    return sums + np.roll(low_bits(np, a + np.uint32(1)), 7)
a = (np.arange(1000) * 37 % 201 - 60).astype(np.uint32)
sys.exit(not np.array_equal(jax.jit(lambda a: pipeline(jnp, a))(a), pipeline(np, a)))
