"""One agent at a time, and seldom: which way to prefer, and who gives way to whom."""
