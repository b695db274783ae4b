"""Rules for the source that import-linter cannot express."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGES = ["handlers", "bot", "storage", "policy", "sandbox"]
SOURCE = {
    str(path.relative_to(ROOT)): path.read_text(encoding="utf-8")
    for package in PACKAGES
    for path in (ROOT / package).rglob("*.py")
}


def test_only_the_jobs_module_names_the_tables_or_the_schema_of_dbos():
    named = re.compile(r"""workflow_(status|input|output)|operation_outputs|(?<!getLogger\()["']dbos\b|\bdbos\.\w""")

    assert [name for name, text in SOURCE.items() if named.search(text)] == ["bot/jobs.py"]
