#!/bin/sh
# Installs the last commit as a wheel, as an sdist and from a git URL, each into a new environment outside the checkout,
# and does the main jobs with each. Then runs the sdist's own tests. Arguments go to pytest.
set -eu
unset PYTHONPATH
repository=$PWD
commit=$(git rev-parse HEAD)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Runs a command of the installed vsatool, and fails unless it prints the first argument.
expect() {
    wanted=$1
    shift
    printed=$("$environment/bin/vsatool" "$@")
    case $printed in
        *"$wanted"*) ;;
        *) echo "vsatool $*: expected '$wanted' in: $printed" >&2; exit 1 ;;
    esac
}

do_the_main_jobs() {
    expect "C kernels" --version
    expect "" index-corpus club -o club.vsa --quiet
    expect rules.pdf query club.vsa mooring --where type=pdf
    expect "" index-table books.csv -o books.vsa --key title --quiet
    expect "Captains Courageous" query books.vsa sea voyage --near price=20 --where 'year>=1880' -k 1
    expect "Hugh Lindqvist" join customers.csv payments.csv --inner --quiet
    expect cluster dedupe customers.csv --quiet
    expect "" build-te notes.txt -o words.vsa --quiet
    expect vice query words.vsa president --measure preceding -k 1
}

# Installs without extras, so that a library which is imported but not declared shows.
check_install() {
    name=$1
    requirement=$2
    environment=$work/$name
    python -m venv --without-pip "$environment"
    python -m pip --python "$environment" install --quiet --no-compile "$requirement"
    cp -r source/data "$name-data"
    (cd "$name-data"; do_the_main_jobs)
    echo "$name: installs and does the main jobs"
}

# A clone has none of the checkout's build products, which could hide a file that the sdist lacks.
git clone --quiet --no-checkout "$repository" source
git -C source checkout --quiet --detach "$commit"
python -m build --outdir dist source > build.log 2>&1 || { cat build.log >&2; exit 1; }

check_install wheel "$work"/dist/*.whl
check_install git "git+file://$repository@$commit"
check_install sdist "$work"/dist/*.tar.gz

mkdir unpacked
tar -xzf dist/*.tar.gz -C unpacked --strip-components 1
for folder in vsatool tests data docs scripts; do
    diff -r "source/$folder" "unpacked/$folder" --exclude __pycache__
done
cd unpacked
python -m pip --python "$work/sdist" install --quiet --no-compile --editable '.[test]'
"$work/sdist/bin/python" -m pytest -q -n auto --maxprocesses 4 "$@"
