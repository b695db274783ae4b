"""Rules for the source that import-linter cannot express."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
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


def files_with(pattern):
    return [name for name, text in SOURCE.items() if re.search(pattern, text) and "/migrations/" not in name]


def test_only_start_run_makes_a_run():
    assert files_with(r"(?<!class )(?<![\w.])Run\(|insert\(Run\b|\bRun\.__table__\.insert") == ["bot/runs/start.py"]


def test_only_the_ledger_changes_a_call_but_for_retention_which_removes_its_text():
    changing = files_with(r"update\(\s*Call\b|\bCall\.__table__\.update|(?i:update calls\b)")

    assert sorted(changing) == ["bot/ledger.py", "storage/retention.py"]
    assert not re.search(r"\bstate\b", SOURCE["storage/retention.py"])


def imported_by(text):
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module


def distribution(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


def test_the_dependencies_are_what_the_source_imports():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    declared = set(map(distribution, project["dependencies"]))
    imported = {module.partition(".")[0] for text in SOURCE.values() for module in imported_by(text)}
    # pydantic-monty has no files of its own. It brings the client, which has the module, and the interpreter.
    installed = packages_distributions() | {"pydantic_monty": ["pydantic-monty"]}
    providers = {
        name: set(map(distribution, installed[name])) for name in imported - {*PACKAGES, *sys.stdlib_module_names}
    }

    assert [name for name, provider in providers.items() if provider.isdisjoint(declared)] == []
    # The standard library's zoneinfo reads tzdata where the system has no time zones.
    assert declared.difference(*providers.values()) == {"tzdata"}
