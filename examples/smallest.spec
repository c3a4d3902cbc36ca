# Freezes the smallest game into a small folder: pyinstaller examples/smallest.spec
import os
import subprocess
import sys

game = Analysis(["smallest.py"], excludes=["PIL.AvifImagePlugin"])  # Pillow's largest decoder, by far.

# A Python built from source, as pyenv's are, keeps its debug symbols. PyInstaller's own `strip` option would
# also rewrite the libraries inside numpy's wheel, which then fail to load.
for index, (name, source, kind) in enumerate(game.binaries):
    if sys.platform == "linux" and ("lib-dynload" in name or name.startswith("libpython")):
        stripped = os.path.join(workpath, os.path.basename(name))
        subprocess.run(["strip", "-o", stripped, source], check=True)
        game.binaries[index] = name, stripped, kind

program = EXE(PYZ(game.pure), game.scripts, exclude_binaries=True, name="smallest")
COLLECT(program, game.binaries, game.datas, name="smallest")
