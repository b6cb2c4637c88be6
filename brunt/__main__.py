import os
import sys

# `python -m` puts the current folder first, and that is the repository under review.
if sys.path[0] == os.getcwd():  # noqa: PTH109 - even pathlib could come from there
    del sys.path[0]

from brunt.cli import main

main(prog_name="brunt")
