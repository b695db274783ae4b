"""Imported once by the fork server, so that each test's Behalf starts in a fraction of a second.

It does only what every process would do for itself on first use: it imports, and it fills the libraries' caches.
The demo's tests and the benchmarks run the installed command, with none of this.
"""

import gc
import importlib
import pkgutil
import traceback
from contextlib import suppress

from tests.harness.rehearsal import PRODUCT, rehearse, share_compiled_statements

LEFT_OUT = ("handlers.__main__", "handlers.demo", "storage.migrations")
IMPORTED_LATE = ["mcp.client.oauth", "psycopg", "sqlalchemy.dialects.postgresql.psycopg"]


def import_all(name):
    for module in pkgutil.iter_modules(getattr(importlib.import_module(name), "__path__", []), f"{name}."):
        if module.name not in LEFT_OUT:
            # A broken module should fail the tests that need it, with its traceback, and no others.
            with suppress(Exception):
                import_all(module.name)


gc.disable()
for package in PRODUCT:
    import_all(package)
for library in IMPORTED_LATE:
    importlib.import_module(library)
share_compiled_statements()
try:
    rehearse()
except Exception:
    # The tests then run slowly, and those that meet the same fault fail with it.
    traceback.print_exc()
gc.collect()
gc.freeze()
gc.enable()
