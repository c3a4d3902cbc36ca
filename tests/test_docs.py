"""The manual is true: its samples run, its reference matches the code, and its links lead somewhere."""

import gc
import importlib
import inspect
import math
import re
import sys

import esper
import pytest

import navdemo
from tests.conftest import require_display
from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
FRAMES = 5


def text_of(page):
    return page.read_text(encoding="utf-8")


def prose_of(page):
    return FENCE.sub("", text_of(page))


def samples():
    for page in PAGES:
        text = text_of(page)
        for fence in FENCE.finditer(text):
            if fence[1] == "python":
                line = text.count("\n", 0, fence.start(2))
                # Padded, so that a traceback gives the line in the page.
                yield pytest.param(
                    page, "\n" * line + inspect.cleandoc("\n" + fence[2]), id=f"{page.name}:{line}"
                )


@pytest.fixture
def short_main_loop(monkeypatch):
    """Call it to make `pyglet.app.run` play a few frames and return. Windows are closed after the test."""
    scheduled = []

    def run(*interval):
        for _ in range(FRAMES):
            for update in scheduled:
                update(1 / 60)
            for window in sys.modules["pyglet.app"].windows:
                window.dispatch_events()
                window.draw(1 / 60)
                window.dispatch_events()

    def patch():
        require_display()
        monkeypatch.setattr(importlib.import_module("pyglet.app"), "run", run)
        monkeypatch.setattr("pyglet.clock.schedule_interval", lambda update, _: scheduled.append(update))

    yield patch
    if "pyglet.app" in sys.modules:
        for window in list(sys.modules["pyglet.app"].windows):
            window.close()


@pytest.mark.parametrize(("page", "code"), list(samples()))
def test_the_sample_runs(page, code, fresh_world, short_main_loop, monkeypatch, tmp_path):
    if "pyglet" in code or "navdemo.render" in code:
        short_main_loop()
    monkeypatch.chdir(tmp_path)
    try:
        exec(
            compile(code, str(page), "exec"), {"__name__": "__main__", "__file__": str(tmp_path / "game.py")}
        )
    finally:
        gc.unfreeze()
        esper.event_registry.clear()


@pytest.mark.parametrize("module", ["navdemo", "navdemo.render", "navdemo.textbook", "navdemo.poses"])
def test_every_public_name_is_in_the_reference(module):
    if module == "navdemo.render":
        require_display()
    reference = text_of(ROOT / "docs" / "api.md")
    names = importlib.import_module(module).__all__
    assert [name for name in names if not re.search(rf"(`|### ){name}\b", reference)] == []


def sections():
    """Each public object of `navdemo` that has a heading in the reference, with the text below it."""
    parts = re.findall(
        r"^### (\w+)\n(.*?)(?=^#)", text_of(ROOT / "docs" / "api.md"), re.MULTILINE | re.DOTALL
    )
    return [
        pytest.param(getattr(navdemo, name), text, id=name) for name, text in parts if name != "Processors"
    ]


def parameters_in(written):
    """The parameters of a signature as the reference writes it."""
    names = {"math": math, "Rules": navdemo.Rules}
    return parameters_of(eval(f"lambda {written}: None", names))


def parameters_of(function):
    parameters = inspect.signature(function).parameters.values()
    return [(each.name, each.kind, each.default) for each in parameters if each.name != "self"]


@pytest.mark.parametrize(("subject", "text"), sections())
def test_the_reference_has_every_member_and_the_true_signatures(subject, text):
    ours = [kind for kind in getattr(subject, "__mro__", ()) if kind.__module__.startswith("navdemo")]
    members = {name for kind in ours for name in [*vars(kind), *inspect.get_annotations(kind)]}
    members = {name for name in members if not name.startswith("_")}
    assert sorted(name for name in members if not re.search(rf"`[^`\n]*\b{name}\b", text)) == []

    callables = {name: getattr(subject, name, None) for name in members} | {subject.__name__: subject}
    for name, written in re.findall(r"(?:^|^\| |`, )`(\w+)\((.*?)\)(?=`)", text, re.MULTILINE):
        assert parameters_in(written) == parameters_of(callables[name]), name


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors_of(target))

    links = re.findall(r"\]\(([^)\s]+)\)", prose_of(page))
    assert [link for link in links if "://" not in link and not resolves(link)] == []
