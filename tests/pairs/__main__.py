import multiprocessing
import pathlib
import random
import sys
import tempfile
import traceback

from tests.pairs.features import draw_choice, play


def fault_in(seed):
    choice = draw_choice(random.Random(seed))
    with tempfile.TemporaryDirectory() as folder:
        try:
            play(choice, pathlib.Path(folder))
        except Exception as error:
            line = traceback.extract_tb(error.__traceback__)[-1].line
            return f"{seed} {tuple(choice)}: {type(error).__name__} {str(error) or line}"
    return None


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    with multiprocessing.Pool() as pool:
        faults = list(filter(None, pool.map(fault_in, range(first, first + count), 10)))
    print(*faults, f"{len(faults)} of {count} errands fail", sep="\n")
