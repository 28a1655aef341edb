"""The commands. Importing this package gives the process the signal behavior of cat(1)."""

import gc
import signal
import sys
from importlib import import_module

from hmmtools.compiled import prepare_libraries

# This precedes the slow imports, so that an early Ctrl-C prints no traceback either.
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
    signal.signal(signal.SIGINT, signal.SIG_DFL)

gc.disable()  # until process.run_command: the imports create many objects, but no garbage

# Most of typer's imports serve features that no command uses. Deferring them saves 2 MiB and some
# startup time.
sys.set_lazy_imports("all")
for name in "main", "_completion_shared", "_completion_classes", "_click._compat":
    import_module(f"typer.{name}")
sys.set_lazy_imports("normal")

try:
    prepare_libraries()
except ImportError as error:  # a checkout that needs building
    sys.exit(f"hmmtools: {error}")
