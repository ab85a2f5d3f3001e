"""The program that every compile of a build goes through. docs/reference/speed.md says what it does.

It starts once for each file, so it imports only light parts of the standard library, and nothing else of babs.
A change to the objects that it makes needs a new REVISION in build/key.py.
"""
