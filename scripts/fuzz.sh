#!/bin/sh
# Runs the seeded random tests of the kernels, the tokenizer and the store reader, many times over, on a copy of the
# package built with AddressSanitizer and UndefinedBehaviorSanitizer. Needs gcc. Arguments name other tests to run.
set -eu
if [ $# -eq 0 ]; then
    set -- tests/kernels tests/analysis/test_tokens.py tests/readers/test_tables.py tests/store/test_damage.py \
        tests/store/test_terms.py
fi
PYTHON=${PYTHON:-python3}
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -r vsatool tests data pyproject.toml "$copy"
cd "$copy"
export PYTHONPATH="$copy"
rm -f vsatool/kernels/*.so
gcc -shared -fPIC -O1 -g -ffp-contract=off -fsanitize=address,undefined -fno-sanitize-recover=all \
    -I"$("$PYTHON" -c 'import sysconfig; print(sysconfig.get_path("include"))')" \
    vsatool/kernels/*.c -o vsatool/kernels/_native.so

# Python's own allocator would hide small buffers from the sanitizer, and its leaks are not ours.
export LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so)"
export PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 FUZZ_ROUNDS="${FUZZ_ROUNDS:-20}"
"$PYTHON" -c 'from vsatool.kernels import native; print("Fuzzing", native.__file__)'
# Workbooks and Parquet are read under a limit of memory, which the sanitizer's own would pass.
"$PYTHON" -m pytest -q -n auto --maxprocesses 4 --capture=sys -k "not (xlsx or sheets or workbook or parquet)" "$@"
