"""The `Agent` component, the four processors, and `install`."""
