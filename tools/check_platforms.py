"""Run the Windows wheel under Wine and the ARM64 wheel under qemu, and compare both with Linux.

python tools/check_platforms.py [--only PLATFORM] [--no-build] [--no-replay] [pytest's arguments]

Each must pass the tests that need no display, and play tests/replay.py and Linux's saves to the same bits.
This needs x86-64 Debian or Ubuntu and micromamba, and keeps what it fetches in build/platforms.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys

import build_wheels
from build_wheels import PLATFORMS, ROOT

WORK = ROOT / "build" / "platforms"
PYTHON = "3.11"
DEBIAN_PACKAGES = "wine", "wine64", "qemu-user", "libc6-arm64-cross"
TEST_PACKAGES = "pytest", "scipy", "shapely", "pymunk", "backports.zstd"
FOLDERS = "tests", "docs", "examples", "benchmarks", "tools", "levels"
SUITE = *FOLDERS, "README.md", "CHANGELOG.md", "LICENSE", "pyproject.toml"


class Linux:
    name, conda_platform = "linux-x86_64", "linux-64"
    tags = "manylinux2014_x86_64", "manylinux_2_28_x86_64"
    packages = test_options = ()
    drive = ""

    def __init__(self):
        self.prefix, self.site = WORK / f"{self.name}-python", WORK / self.name

    def python(self):
        return [self.prefix / "bin" / "python"]

    def install(self):
        """Make a folder that holds the wheel, what it needs and the tests, and no source from the clone."""
        if not self.prefix.exists():
            options = "--yes", "--quiet", "--channel", "conda-forge", "--platform", self.conda_platform
            run("micromamba", "create", *options, "--prefix", self.prefix, f"python={PYTHON}")
        shutil.rmtree(self.site, ignore_errors=True)
        tag = PLATFORMS[self.name].tag
        wheel = max((ROOT / "dist").glob(f"*-{tag}.whl"), key=os.path.getmtime)
        options = "--quiet", "--no-compile", "--only-binary=:all:", f"--python-version={PYTHON}"
        platforms = [f"--platform={each}" for each in (tag, *self.tags)]
        packages = wheel, *TEST_PACKAGES, *self.packages
        run(sys.executable, "-m", "pip", "install", *options, *platforms, "--target", self.site, *packages)
        run("cp", "--recursive", *(ROOT / name for name in SUITE), self.site)

    def start(self, *arguments, stderr=subprocess.STDOUT):
        settings = {
            "PYTHONPATH": f"{self.drive}{self.site}",
            "PYTHONDONTWRITEBYTECODE": "",
            "NAVDEMO_TESTS_HEADLESS": "1",
            "CI": "",  # Lets tests skip.
            "DISPLAY": "",
            "WINEPREFIX": str(WORK / "wine"),
            "WINEDEBUG": "-all",
        }
        # Under Wine, Python accepts only pipes as its standard streams.
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": stderr}
        command = [*self.python(), *arguments]
        return subprocess.Popen(command, cwd=self.site, env=os.environ | settings, errors="replace", **pipes)

    def replay(self, saves):
        """It is to "write" or to "resume" the `saves`."""
        return self.digests_of("tests.replay") + self.digests_of("tests.saves.relay", saves, "..")

    def digests_of(self, module, *arguments):
        with self.start("-m", module, *arguments, stderr=subprocess.PIPE) as process:
            digests, errors = process.communicate()
        if process.returncode or not digests:
            sys.exit(f"{errors}{self.name}: {module} failed")
        return digests.splitlines()

    def passes_tests(self, arguments):
        with self.start("-m", "pytest", "-q", "-rfE", *self.test_options, *arguments) as process:
            line = ""
            for line in process.stdout:
                print(line, end="", flush=True)
        return process.returncode == 0 and " passed" in line  # Wine may end with 0 after a crash.


class Windows(Linux):
    name, conda_platform, tags = "windows-x86_64", "win-64", ()
    # pip leaves out what only Windows needs, and later releases of numpy call functions that Wine 8 lacks.
    packages = "colorama", "numpy==2.0.*"
    test_options = ("--thorough",)
    drive = "Z:"  # Tests also start Pythons in folders on C:.

    def python(self):
        return ["wine", self.prefix / "python.exe"]


class Arm(Linux):
    name, conda_platform = "linux-arm64", "linux-aarch64"
    tags = "manylinux2014_aarch64", "manylinux_2_27_aarch64", "manylinux_2_28_aarch64"
    # Emulation is over ten times slower.
    test_options = "--slow", "--cases=3", "-o", "faulthandler_timeout=3000"

    def python(self):
        # A script that Python takes for itself, so that the tests can start more Pythons.
        script, python = self.prefix / "bin" / "emulated", shlex.quote(str(self.prefix / "bin" / "python"))
        script.write_text(f'#!/bin/sh\nexec qemu-aarch64 -L /usr/aarch64-linux-gnu -0 "$0" {python} "$@"\n')
        script.chmod(0o755)
        return [script]


def run(*command):
    subprocess.run(command, check=True)


def install_emulators():
    if not shutil.which("micromamba"):
        sys.exit("micromamba is needed, to fetch Python for each platform")
    if subprocess.run(["dpkg", "--status", *DEBIAN_PACKAGES], capture_output=True).returncode:
        apt = [*(["sudo"] if os.geteuid() else []), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        run(*apt, "update")
        run(*apt, "install", "--yes", "--no-install-recommends", *DEBIAN_PACKAGES)


def main():
    linux, others = Linux(), {each.name: each for each in (Windows(), Arm())}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0], allow_abbrev=False)
    parser.add_argument("--only", choices=others)
    parser.add_argument("--no-build", action="store_true", help="use what the last run installed")
    parser.add_argument("--no-replay", action="store_true", help="only run the tests")
    options, test_arguments = parser.parse_known_args()
    chosen = [others[options.only]] if options.only else list(others.values())

    if not options.no_build:
        install_emulators()
        build_wheels.main([each.name for each in (linux, *chosen)])
        for each in linux, *chosen:
            each.install()
        (WORK / "shared").unlink(missing_ok=True)
        (WORK / "shared").symlink_to(ROOT.parent / "shared")  # Third-party test data, if there is any.

    faults = []
    expected = None if options.no_replay else linux.replay("write")
    for each in chosen:
        if expected:
            differences = [
                pair for pair in zip(expected, each.replay("resume"), strict=True) if pair[0] != pair[1]
            ]
            print(f"{each.name}: {len(expected) - len(differences)} of {len(expected)} digests equal Linux's")
            faults += [f"{each.name} gave '{theirs}', and Linux '{ours}'" for ours, theirs in differences[:1]]
        if not each.passes_tests(test_arguments):
            faults.append(f"{each.name} failed its tests")
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
