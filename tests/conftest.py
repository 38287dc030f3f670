import shlex
import shutil
import signal
import sys

import pytest
from readers import mocks

import vsatool
from vsatool import kernels
from vsatool.cli.main import run
from vsatool.meaning.choosing import choose_model
from vsatool.meaning.encoder import open_encoder
from vsatool.readers import formats

from support import SAMPLES, Result, write


def pytest_configure():
    """A shell has a job in the background ignore SIGINT, and the commands that tests interrupt would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VSATOOL_DEBUG", "1")


@pytest.fixture
def samples():
    shutil.copytree(SAMPLES, ".", ignore=shutil.ignore_patterns("*.vsa*"), dirs_exist_ok=True)


@pytest.fixture(params=["c", "python"])
def either_kernels(request, monkeypatch):
    if request.param == "python":
        monkeypatch.setattr(kernels, "native", None)
    elif not kernels.native:
        pytest.skip("the C kernels are not built")


@pytest.fixture(scope="session")
def real_encoder():
    try:
        return open_encoder(choose_model(None).model)
    except vsatool.VsaError as error:
        if "cannot be fetched" not in str(error):
            raise
        pytest.skip(f"the default model is not here, and the hub cannot be reached: {error}")


@pytest.fixture
def small_shards(monkeypatch):
    """Lets a few lines of input take the paths of a large one."""
    monkeypatch.setattr("vsatool.readers.tables.SHARD_BYTES", 300)
    monkeypatch.setattr("vsatool.readers.documents.SHARD_BYTES", 300)
    monkeypatch.setattr("vsatool.words.counting._BAND_TOKENS", 50)


@pytest.fixture
def add_format(monkeypatch):
    def add(code):
        folder = write("more/added.py", code).parent.resolve()
        monkeypatch.setattr(formats, "__path__", [*formats.__path__, str(folder)])
        formats.all_formats.cache_clear()

    yield add
    formats.all_formats.cache_clear()
    sys.modules.pop(f"{formats.__name__}.added", None)


@pytest.fixture
def mock_format(add_format):
    add_format(mocks.MODULE)


@pytest.fixture
def cli(capsys):
    """Runs a command line in this process, and checks its exit status."""

    def call(line, status=0):
        result = Result(run(shlex.split(line)), *capsys.readouterr())
        assert result.status == status, result.err
        return result

    return call


@pytest.fixture
def refused(cli):
    """Checks that a command line ends in an error of one line, which holds every fragment."""

    def call(line, *fragments, status=2):
        result = cli(line, status)
        assert result.err.count("\n") == 1
        for fragment in fragments:
            assert fragment in result.err

    return call


@pytest.fixture
def build():
    """Builds and opens a store. Keywords are its settings."""
    builders = {
        "table": (vsatool.index_table, vsatool.TableSettings),
        "corpus": (vsatool.index_corpus, vsatool.CorpusSettings),
        "te": (vsatool.build_te, vsatool.TeSettings),
        "space": (vsatool.build_space, vsatool.SpaceSettings),
    }

    def call(kind, source, **settings):
        function, make_settings = builders[kind]
        function(source, f"{kind}.vsa", make_settings(**settings))
        return vsatool.open(f"{kind}.vsa")

    return call
