"""python -I launch.py LIBRARIES FINGERPRINT ARGUMENT...: runs the opforge that holds this file.

A build's environment may hide that opforge, or put another first.
adoption/build.cmake gives the arguments.
"""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

if __name__ == "__main__":
    spec = PathFinder.find_spec("opforge", [os.path.dirname(os.path.dirname(os.path.dirname(__file__)))])
    assert spec and spec.loader
    sys.modules["opforge"] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules["opforge"])
    # The checkout's programs that declare kernels may import from the checkout.
    sys.path += sys.argv[1], os.getcwd()
    del sys.argv[1:3]

    from opforge.cli import run

    run()
