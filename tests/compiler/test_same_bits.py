import pytest

from navdemo._compiler.extension import build_digest
from navdemo._compiler.platforms import this_platform
from tests.compiler.support import WITHOUT_NUMBA, needs_numba, printed

REPLAY = "from tests import replay; replay.main()"
DIGEST_WITH_NO_SOURCE = """
from navdemo._compiler import extension, sources
sources.SOURCES.clear()
sources.digest.cache_clear()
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
