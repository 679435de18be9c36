"""Every Python that runs under Heddle imports this as it starts, so it must suit any release."""

import os
import sys

if sys.version_info >= (3, 10):  # noqa: UP036
    import heddle_hooks

    heddle_hooks.install()

# The program sees the path that it would have had, and gets its own module of this name.
sys.path[:] = [each for each in sys.path if each != os.path.dirname(__file__)]
this = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ImportError as error:
    if getattr(error, "name", __name__) != __name__:
        raise
finally:
    sys.modules.setdefault(__name__, this)
