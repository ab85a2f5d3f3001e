# msgpack's headers are all that hipBLASLt needs, and their CMake package's name depends on the distribution.
