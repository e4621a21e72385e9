"""Writes what TensorFlow gives for the table of ops. usage: python -m frameworks.reference FILE"""

import sys

import numpy as np

from support.op_table import ROWS
from support.taped import eager_results

np.savez(
    sys.argv[1],
    **{
        f"{name}/{engine}/{index}": result
        for name, engine in ROWS
        for index, result in enumerate(eager_results(name, engine))
    },
)
