"""Tiny random games, and the promises that every order must keep in them.

python -m tests.promises FIRST COUNT    lists the games that break one
python -m tests.promises SEED           shows one game
"""
