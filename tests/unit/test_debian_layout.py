"""from-debian-layout, on a library packaged as Debian does it."""

import subprocess

import pytest
from harness import ROOT, write

UP = 'get_filename_component(_IMPORT_PREFIX "${_IMPORT_PREFIX}" PATH)\n'
DEBIAN = {
    "x-config.cmake": 'get_filename_component(PREFIX "${DIR}/../../../../" ABSOLUTE)\n',
    "x-targets.cmake": UP * 4,
    "x-targets-none.cmake": '"${_IMPORT_PREFIX}/lib/x86_64-linux-gnu/libx.so"\n',
}


def lay_out(folder, files):
    write(folder / "source/usr/include/x.h", "")
    for name, text in files.items():
        write(folder / "source/usr/lib/x86_64-linux-gnu/cmake/x" / name, text)
    (folder / "out").mkdir()
    env = {"PATH": "/usr/bin:/bin", "SOURCE_DIR": folder / "source", "INSTALL_DIR": folder / "out"}
    helper = ROOT / "src/rocmbuild/build/helpers/from-debian-layout"
    return subprocess.run(["sh", helper], env=env, capture_output=True, text=True, timeout=60)


def test_the_cmake_files_move_up_one_folder(tmp_path):
    assert lay_out(tmp_path, DEBIAN).returncode == 0
    assert {path.name: path.read_text() for path in (tmp_path / "out/lib/cmake/x").iterdir()} == {
        "x-config.cmake": 'get_filename_component(PREFIX "${DIR}/../../../" ABSOLUTE)\n',
        "x-targets.cmake": UP * 3,
        "x-targets-none.cmake": '"${_IMPORT_PREFIX}/lib/libx.so"\n',
    }


@pytest.mark.parametrize("name", DEBIAN)
def test_an_edit_that_matches_nothing_fails(tmp_path, name):
    done = lay_out(tmp_path, DEBIAN | {name: "# written another way\n"})
    assert done.returncode == 1 and "Debian's layout has changed" in done.stderr
