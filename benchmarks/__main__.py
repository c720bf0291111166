"""Runs the named benchmarks, or all of them."""

import os
import sys
from importlib import import_module

NAMES = ("startup", "cases", "mutation", "mmul", "interpreter", "webgpu", "scaling", "features")

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"no benchmark {min(unknown)!r}; choose from {', '.join(NAMES)}")
# Both sides of every ratio get one BLAS thread, and compiled bytecode as an installed package has.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
for name in sys.argv[1:] or NAMES:
    print(f"\n== {name}", flush=True)
    import_module(f"benchmarks.{name}").main()
