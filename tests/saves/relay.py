"""Games that one process saves and another takes up. Both print digests of the frames that follow.

python -m tests.saves.relay write FOLDER [SEED ...]
python -m tests.saves.relay resume FOLDER [SEED ...]
"""

import pathlib
import sys

from tests.modes import MODES
from tests.saves.play import Play

FRAMES, FRAMES_A_LINE = 3000, 500
SEEDS = 0, 1, 2, 7


def main(command, folder, *seeds):
    for seed in map(int, seeds or SEEDS):
        mode = MODES[5 * seed % len(MODES)]  # The first three have a mover each.
        files = pathlib.Path(folder, f"{seed}.sav"), pathlib.Path(folder, f"{seed}.json")
        if command == "write":
            (play := Play(mode, seed)).run(100 + 37 * seed % 100)
            data, own = play.save()
            files[0].write_bytes(data)
            files[1].write_text(own)
        else:
            play = Play(mode, seed, (files[0].read_bytes(), files[1].read_text()))
        for frames in range(FRAMES_A_LINE, FRAMES + 1, FRAMES_A_LINE):
            print(f"game {seed}, {frames} frames after its save: {play.run(FRAMES_A_LINE)[:32]}")
        play.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
