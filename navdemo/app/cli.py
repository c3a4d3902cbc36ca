"""The `navdemo` command. It imports pyglet only to open a window."""

import argparse
import pathlib
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import NoReturn

import navdemo
from navdemo.app.compare import print_comparison
from navdemo.app.headless import DEFAULT_FRAMES, run_headless
from navdemo.app.inspection import inspect_level
from navdemo.app.simulation import MOST_NPCS, open_level
from navdemo.tiled.bundled import bundled_levels, bundled_worlds
from navdemo.tiled.errors import printable

_FRAMES_WITHOUT_A_DISPLAY = 300
_RULE_FLAGS = {
    "layers": "layers or groups on which everything blocks",
    "properties": "properties that block when true, or when they have no value",
    "classes": "classes of tiles, objects or layers that block",
    "objects": "names of objects that block",
    "walkable": "layers or groups off which every cell blocks",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"navdemo: {printable(message)}\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. A user's error is one line on standard error, and exit status 2."""
    parser = _parser()
    options = parser.parse_args((sys.argv[1:] if argv is None else argv) or ["run"])
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *where: _tell(f"warning: {message}")
            options.command(options)
    except BrokenPipeError:  # Whoever was reading has seen enough.
        return 1
    except (navdemo.LevelError, argparse.ArgumentError, OSError) as error:
        _tell(str(error))
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="navdemo", description="NPC navigation on Tiled levels. Alone, it runs the town.")
    parser.add_argument("--version", action="version", version=f"navdemo {navdemo.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    level_help = f"a Tiled map or .world, or one of: {', '.join(bundled_levels() | bundled_worlds())}"

    run = commands.add_parser("run", help="watch a crowd cross a level")
    run.set_defaults(command=_run)
    run.add_argument("level", metavar="LEVEL", nargs="?", default="town", help=level_help)
    run.add_argument(
        "--npcs", metavar="N", type=_whole(0, MOST_NPCS), help="default: 2000, or fewer on a small level"
    )
    run.add_argument("--seed", metavar="S", type=_whole(0), default=0, help="chooses starts and goals")
    run.add_argument("--frames", metavar="N", type=_whole(1), help="stop after N steps of 1/60 s")
    output = run.add_mutually_exclusive_group()
    output.add_argument("--headless", action="store_true", help="open no window; print a summary")
    output.add_argument("--screenshot", metavar="FILE", type=_picture, help="save the last frame")

    inspect = commands.add_parser("inspect", help="report what navigation sees in a level")
    inspect.set_defaults(command=_inspect)
    inspect.add_argument("level", metavar="LEVEL", type=pathlib.Path, help=level_help)
    inspect.add_argument("--json", action="store_true", help="print the report as JSON")
    inspect.add_argument("--png", metavar="FILE", type=_new_file, help="save a picture of the cells")

    compare = commands.add_parser("compare", help="measure the classic searches side by side")
    compare.set_defaults(
        command=lambda given: print_comparison(open_level(given.level, _rules(given), given.view).grid)
    )
    compare.add_argument("level", metavar="LEVEL", nargs="?", default="town", help=level_help)
    for command in run, inspect, compare:
        _add_rule_flags(command)
    return parser


def _add_rule_flags(command: argparse.ArgumentParser) -> None:
    flags = command.add_argument_group(
        "what blocks", "Put these after LEVEL. Any of the first four replaces the automatic rules."
    )
    for name, meaning in _RULE_FLAGS.items():
        flags.add_argument(f"--{name}", metavar="NAME", nargs="+", action="extend", help=meaning)
    flags.add_argument("--view", choices=("top", "side"), help="from which the level is seen")


def _rules(options: argparse.Namespace) -> navdemo.Rules:
    return navdemo.Rules(**{name: getattr(options, name) for name in _RULE_FLAGS})


def _inspect(options: argparse.Namespace) -> None:
    inspect_level(
        options.level, as_json=options.json, png=options.png, rules=_rules(options), view=options.view
    )


def _run(options: argparse.Namespace) -> None:
    rules = _rules(options)
    level = open_level(options.level, rules, options.view)
    if options.headless:
        run_headless(level, options.npcs, options.seed, options.frames or DEFAULT_FRAMES)
        return
    from navdemo.app.display import NoDisplayError, open_window

    navdemo.warm_up()  # An editable install may compile, and no window should hang meanwhile.
    try:
        window = open_window()
    except NoDisplayError as error:
        if options.screenshot:
            raise argparse.ArgumentError(None, f"--screenshot needs a display ({error})") from None
        _tell(f"no display ({error}), so this is a short headless run")
        run_headless(level, options.npcs, options.seed, options.frames or _FRAMES_WITHOUT_A_DISPLAY)
        return
    from navdemo.app.viewer import run_viewer

    run_viewer(
        window,
        level,
        options.npcs,
        options.seed,
        rules=rules,
        view=options.view,
        frames=options.frames,
        screenshot=options.screenshot,
    )


def _whole(least: int, most: int = 2**31 - 1) -> Callable[[str], int]:
    def integer(text: str) -> int:  # argparse puts this name in its message.
        if not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"must be from {least} to {most}, not {text}")
        return int(text)

    return integer


def _new_file(text: str) -> pathlib.Path:
    """Checked now, so that a long run does not end in a typing mistake."""
    path = pathlib.Path(text)
    if path.is_dir() or not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"{text} must name a file in a folder that exists")
    return path


def _picture(text: str) -> pathlib.Path:
    if not text.lower().endswith((".png", ".jpg", ".jpeg")):
        raise argparse.ArgumentTypeError(f"{text} must end in .png or .jpg")
    return _new_file(text)


def _tell(message: str) -> None:
    print(f"navdemo: {printable(message)}", file=sys.stderr)
