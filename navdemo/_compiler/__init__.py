"""Turns kernels into machine code: ahead of time for a wheel, and just in time in an editable install.

Both ways take the same steps. `frontend` has numba translate a kernel to LLVM code, `entry` adds the function
through which Python calls it with its `arguments`, and `backend` makes an object file. `build` links those
into an extension, and `jit` links one into the running process.

A wheel needs only `registry`, `signature`, `sources` and `extension`, which import neither numba nor LLVM.
"""
