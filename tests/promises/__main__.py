import multiprocessing
import sys

from tests import promises
from tests.promises.checks import broken_promises
from tests.promises.games import draw_game


def summary(seed):
    game = draw_game(seed)
    faults = broken_promises(game)
    return faults and f"{seed} ({game.mode}, {game.lattice}, {game.hz} Hz): {faults[0]}"


def survey(first, count):
    with multiprocessing.Pool() as pool:
        broken = list(filter(None, pool.map(summary, range(first, first + count), 10)))
    print(*broken, f"{len(broken)} of {count} games break a promise", sep="\n")


def show(seed):
    print(game := draw_game(seed), *broken_promises(game), sep="\n")


if __name__ == "__main__":
    numbers = list(map(int, sys.argv[1:]))
    {1: show, 2: survey}.get(len(numbers), lambda *_: sys.exit(promises.__doc__))(*numbers)
