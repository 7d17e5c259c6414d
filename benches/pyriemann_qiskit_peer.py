"""Serves pyRiemann-qiskit's classifier to test_mdm.py from an environment of its own.

It fits on the file that it is given, then answers each line of input with a line of labels.
"""

import json
import os
import sys

import numpy as np

# The library prints as it works, so the answers keep the real standard output to themselves.
answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)

from pyriemann_qiskit.classification import QuanticMDM  # noqa: E402

data = np.load(sys.argv[1])
model = QuanticMDM(verbose=False, seed=0).fit(data["X"], data["y"])
print(file=answers, flush=True)
for _ in sys.stdin:
    print(json.dumps(model.predict(data["X_test"]).tolist()), file=answers, flush=True)
