"""Run one benchmark by its name, or list them all."""

import ast
import importlib
import pathlib
import sys


def descriptions():
    """Read from the source, since importing one may need a display or another package."""
    files = sorted(pathlib.Path(__file__).parent.glob("[!_]*.py"))
    return {file.stem: ast.get_docstring(ast.parse(file.read_bytes())) for file in files}


def main(name=None, *arguments):
    known = descriptions()
    if name not in known:
        print("python -m benchmarks NAME [ARGUMENTS]    With --help, each gives its method.\n")
        for each, description in known.items():
            print(f"{each:15}{description.splitlines()[0]}")
        sys.exit(None if name in (None, "-h", "--help") else f"\nthere is no benchmark called {name}")
    if {"-h", "--help"} & set(arguments):
        print(known[name])
        return
    sys.argv = [f"python -m benchmarks {name}", *arguments]
    benchmark = importlib.import_module(f"benchmarks.{name}")
    from benchmarks.support.timing import machine

    print(f"{machine()}\n")
    benchmark.main()


if __name__ == "__main__":
    main(*sys.argv[1:])
