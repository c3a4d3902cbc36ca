"""The art and layout of the bundled levels."""
