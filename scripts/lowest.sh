#!/bin/sh
# Runs the tests with the lowest version of each dependency that pyproject.toml allows. Arguments go to pytest.
set -eu
environment=$(mktemp -d)
trap 'rm -rf "$environment"' EXIT

uv venv --quiet --python "$(command -v python)" "$environment"
# Wheels alone, so that a release too old for this Python is passed over rather than compiled.
uv pip install --python "$environment" --resolution lowest-direct --only-binary :all: -r pyproject.toml --extra test
uv pip install --python "$environment" --no-deps --editable .
"$environment/bin/python" -m pytest -q -n auto --maxprocesses 4 "$@"
