#!/bin/sh
# Writes the fixtures in 3b5f645/ anew, by playing scene.py on that commit's own code. Run it from the project's root.
set -eu
commit=3b5f645
root=$PWD
old=$(mktemp -d)
trap 'rm -rf "$old"' EXIT
git archive $commit | tar -x -C "$old"
cp tests/upgrade/scene.py "$old/tests/test_scene.py"
cd "$old"
FIXTURES="$root/tests/upgrade/$commit" PYTHONPATH=$old "$root/.venv/bin/python" -m pytest -q --no-skips tests/test_scene.py
