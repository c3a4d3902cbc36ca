"""One errand, with a feature from each of several lists. Any two work together, or are refused.

python -m tests.pairs FIRST COUNT    lists the random choices that fail
"""
