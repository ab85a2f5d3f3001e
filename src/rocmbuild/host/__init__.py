"""The machine that builds: packages, compilers, memory and processes."""
