"""A matrix product and its gradient on the GPU, compared with NumPy's."""

import sys

import numpy as np
import tensorflow as tf

if not tf.config.list_physical_devices("GPU"):
    sys.exit("No usable GPU was found. `babs doctor` says why.")

tf.config.set_soft_device_placement(False)  # or an operation that the GPU lacks would run on the CPU
tf.config.experimental.set_memory_growth(tf.config.list_physical_devices("GPU")[0], True)
left, right = np.random.default_rng(0).standard_normal((2, 64, 64), np.float32)
with tf.device("GPU:0"), tf.GradientTape() as tape:
    weights = tf.Variable(right)
    product = left @ weights
    gradient = tape.gradient(tf.reduce_sum(product), weights)

expected = left @ right, left.T @ np.ones_like(right)
if not np.allclose([product, gradient], expected, atol=1e-4):
    sys.exit("TensorFlow's product differs from NumPy's. Run `babs doctor`.")
print("A matrix product on the GPU gave the right result.")
