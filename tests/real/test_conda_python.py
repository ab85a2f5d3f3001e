"""A Python package that needs 3.13, on a host that has none. The Python is conda-forge's real one."""

import shutil
import subprocess

from harness import write

MODULE = """
    #include <Python.h>
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "native"};
    PyMODINIT_FUNC PyInit_native(void) {
      PyObject *made = PyModule_Create(&module);
      PyModule_AddIntConstant(made, "MINOR", PY_MINOR_VERSION);
      return made;
    }
"""
SETUP = """
    from setuptools import Extension, setup
    setup(name="native", version="1", py_modules=["tool"], ext_modules=[Extension("native", ["native.c"])],
          entry_points={"console_scripts": ["tool = tool:main"]})
"""
TOOL = "import native, ssl, sys, yaml\ndef main(): print(native.MINOR, yaml.__with_libyaml__, sys.base_prefix)\n"


def test_it_builds_and_imports_from_a_moved_sdk(real):
    real.upstream("native", {"native.c": MODULE, "setup.py": SETUP, "tool.py": TOOL})
    python = {"versions": "==3.13", "requires": "PyYAML==6.0.3"}
    real.recipe("native", python=python, host_packages="python-headers", tests={"tool": "tool"})
    write(real.root / "babs.yaml", "build: native\n")
    assert "Python is taken ready-made from conda-forge" in real.run("build")
    shutil.rmtree(real.sdk)  # the store now has the Python, and a new SDK is told of it all the same
    assert "Python is taken ready-made from conda-forge" in real.run("build")
    assert "conda-forge" not in real.run("build")
    assert "1 passed" in real.run("test") and "Nothing to do" in real.run("build", "--dry-run")

    assert not [path for path in real.json("export", "sdk.tar.zst")["host_files"] if str(real.root) in path]

    moved = shutil.move(real.sdk, real.folder / "moved sdk")
    shutil.rmtree(real.root / "builddir")
    expected = f"13 True {moved}/lib/python\n"
    assert subprocess.check_output([f"{moved}/bin/tool"], env={}, text=True, timeout=60) == expected
    real.run("venv", "env", "--prefix", moved)
    in_venv = [real.root / "env/bin/python", "-c", "import pip, tool; tool.main()"]
    assert subprocess.check_output(in_venv, env={}, text=True, timeout=60) == expected
    library = next(moved.glob("lib/python3.13/site-packages/native*.so"))
    assert "/home/conda" not in subprocess.check_output(["readelf", "-d", library], text=True)
