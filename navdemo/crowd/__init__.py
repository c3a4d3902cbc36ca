"""The crowd simulation: arrays with one writer each, and the stages that `frame.py` runs over them."""
