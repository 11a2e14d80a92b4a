"""python -I -S start.py STATE COMPILER ARGUMENT...: `opforge cc` without the cost of the command line."""

import os
import sys

if __name__ == "__main__":
    sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))

    from opforge.launcher.launch import launch

    os._exit(launch(sys.argv[2:], sys.argv[1]))
