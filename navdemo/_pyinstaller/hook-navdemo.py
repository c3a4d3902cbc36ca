"""Puts the bundled levels into a frozen program, from a wheel or from a checkout."""

from navdemo.tiled.bundled import bundled_levels

datas = [(str(bundled_levels()["town"].parent), "navdemo/levels")]
