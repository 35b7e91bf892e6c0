"""The textbook's worked example: three words of two numbers each."""

import numpy as np

# The title for steps of the example whose results the textbook does not print.
EXAMPLE = "lesson-worked-example"

# The textbook prints only the weights. These inputs are reconstructed so that they give both tables.
X = np.array([[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]])
W_Q = np.array([[1.0, 0.0], [0.0, 1.0]])
W_K = np.array([[1.0, 2.0], [0.0, 2.0]])
W_V = np.array([[1.0, 0.0], [1.0, 2.0]])
Q, K, V = X @ W_Q, X @ W_K, X @ W_V
SCORES = Q @ K.T / np.sqrt(2)

DECIMALS = 3
WEIGHTS = np.array([[0.401, 0.198, 0.401], [0.164, 0.164, 0.673], [0.178, 0.088, 0.734]])
CAUSAL_WEIGHTS = np.array([[1.000, 0.0, 0.0], [0.5, 0.5, 0.0], [0.178, 0.088, 0.734]])
MASK = np.array([[True, False, False], [True, True, False], [True, True, True]])
