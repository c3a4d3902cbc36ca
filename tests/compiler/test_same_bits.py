import shutil

import pytest

import navdemo
from navdemo._compiler import sources
from navdemo._compiler.extension import build_digest
from navdemo._compiler.platforms import this_platform
from tests.compiler.support import WITHOUT_NUMBA, needs_numba, printed, python

REPLAY = "from tests import replay; replay.main()"
DIGEST_WITH_NO_SOURCE = """
from navdemo._compiler import extension, sources
sources.SOURCES.clear()
sources.core_digest.cache_clear()
print(extension.build_digest())
"""


@pytest.mark.long
@needs_numba
def test_the_extension_and_the_jit_play_a_busy_game_to_the_same_bits(tmp_path):
    (tmp_path / "navdemo").mkdir()
    printed("-m", "navdemo._compiler.build", tmp_path / "navdemo", this_platform())
    ahead_of_time = printed("-c", WITHOUT_NUMBA + REPLAY, PYTHONPATH=tmp_path).splitlines()
    assert ahead_of_time == printed("-c", REPLAY, NAVDEMO_JIT=1).splitlines()
    assert int(ahead_of_time[-1].split()[3]) > 100  # Arrivals: it was a game, and not a standstill.
    # A frozen game has no source, and must still take the exact part of this one's saves.
    assert printed("-c", DIGEST_WITH_NO_SOURCE, PYTHONPATH=tmp_path) == build_digest()


def test_the_build_id_follows_the_source_and_nothing_else(tmp_path):
    def build_id():
        return printed("-B", "-c", "import navdemo; print(navdemo.build_id)", cwd=tmp_path)

    shutil.copytree(sources.PACKAGE, tmp_path / "navdemo", ignore=shutil.ignore_patterns("__pycache__"))
    module = tmp_path / "navdemo" / "search" / "prices.py"
    source = module.read_text(encoding="utf-8")
    module.write_text(source, encoding="utf-8", newline="\r\n")
    assert build_id() == navdemo.build_id
    module.write_text(source + "LOCAL_NODE_NS += 1\n", encoding="utf-8")
    assert build_id() != navdemo.build_id
    assert build_id().startswith(navdemo.__version__)


def test_a_processor_without_sse4_is_refused_at_import():
    """The features are those that numpy 2.0 reports on a Core 2."""
    features = {
        "baseline": ["SSE", "SSE2", "SSE3"],
        "found": ["SSSE3"],
        "not found": ["SSE41", "SSE42", "AVX"],
    }
    config = {"SIMD Extensions": features}
    program = f"import numpy; numpy.show_config = lambda mode: {config}; import navdemo"
    assert "ImportError: navdemo needs a processor with SSE4.2" in python("-c", program).stderr
