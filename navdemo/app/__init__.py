"""The command line and the live viewer."""
