"""Turns kernels into machine code: ahead of time for a wheel, and just in time in an editable install.

Both ways take the same steps. `frontend` has numba translate each function into a `library` of LLVM code,
with our own code for `memory`, `vectors` and `instructions`. `entry` adds the function through which Python
calls a kernel with its `arguments`, and `backend` makes an object file. `build` links those into an
extension, and `jit` links one into the running process.

A wheel needs only `loader`, `registry`, `signature`, `records`, `sources` and `extension`, which import
neither numba nor LLVM.
"""
