"""How `ttlc` runs a program: `__main__.py DEVICE COMPILER file|module|code TARGET [ARGUMENTS]`.

`ttlc tune` is `__main__.py tune FLAGS_AS_JSON [ARGUMENTS]`.
"""

import os
import sys

if __name__ == "__main__":
    # This comes before any import of ours, which an older Python could not even parse.
    if sys.hexversion < 0x030A0000:
        sys.exit("error: " + sys.executable + " is older than Python 3.10; see ttlc's --python")
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [os.path.dirname(here), *(path for path in sys.path if path != here)]

    if sys.argv[1] == "tune":
        from ttl_tools.tuning.command import main

        main(sys.argv[2], sys.argv[3:])
    else:
        from ttl_tools.program import run

        run(sys.argv[1], sys.argv[2], sys.argv[3], sys.argv[4], sys.argv[5:])
