"""The `fastcount` command: parse the arguments, call the API and print the result.

Command modules use `lazy` imports for everything that loads NumPy or PyArrow, so that `--help` and
usage errors load neither.
"""

from fastcount.cli.process import main

__all__ = ["main"]
