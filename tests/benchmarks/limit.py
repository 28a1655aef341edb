"""limit.py MIB COMMAND...: limits COMMAND's writable memory, and appends its peak to `peaks`.

A child's peak resident size starts at its parent's, so this script has minimal imports.
"""

import os
import resource
import sys

if not (child_pid := os.fork()):
    resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[1]) << 20,) * 2)
    os.execvp(sys.argv[2], sys.argv[2:])
_, status, usage = os.wait4(child_pid, 0)
with open("peaks", "a") as file:
    print(sys.argv[2], usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), file=file)
sys.exit(os.waitstatus_to_exitcode(status))
