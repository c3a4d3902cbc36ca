import pytest

from navdemo._compiler import signature


@pytest.fixture(autouse=True)
def _no_wrong_type_reaches_a_kernel(monkeypatch):
    """A kernel's own refusal is a TypeError too, but comes too late to count as the public call's."""
    monkeypatch.setattr(signature, "KernelArgumentError", AssertionError)
