"""The SDK as one file, with its bill of materials."""

import json
import re
import subprocess
import tarfile

import pytest
import yaml
from harness import ROOT, files_in, git, patch_of, write

from rocmbuild.store.unpacking import unpack


@pytest.fixture
def sdk(workspace):
    workspace.project("base", license="Apache-2.0 WITH LLVM-exception", run_packages="make")
    write(workspace.root / "patches/base/1.patch", patch_of("value.txt", "base 1", "patched"))
    program = "mkdir bin empty; echo 'int main() {}' | cc -xc - -o bin/app; ln -s app bin/link"
    stand_in = {"install": f'cd "$INSTALL_DIR"; {program}'}
    workspace.recipe(
        "app", source={"git": "https://git.invalid/a"}, depends="base", script={}, stand_in=stand_in, license="mine"
    )
    workspace.build("app")
    return workspace


def test_the_archive_holds_the_sdk_and_says_what_it_is_and_needs(sdk):
    write(sdk.sdk / "private", "not ours")
    needs = sdk.json("export", "sdk.tar.gz")
    subprocess.run(["tar", "-xf", sdk.root / "sdk.tar.gz", "-C", sdk.folder], check=True)
    there, here = files_in(root := sdk.folder / "rocm-sdk"), files_in(sdk.sdk)
    assert there.keys() ^ here.keys() == {"private", "REQUIREMENTS.txt", "sbom.spdx.json"}
    assert all(there[path] == here[path] for path in there.keys() & here.keys())
    sdk.run("verify", "--prefix", root)
    assert "make" in needs["packages"] and needs["host_files"][0].endswith("/libc.so.6")
    assert f"The GNU C library, {needs['glibc']} or later" in (root / "REQUIREMENTS.txt").read_text()

    app, base = json.loads((root / "sbom.spdx.json").read_text())["packages"]
    assert app["sourceInfo"].startswith("A stand-in") and app["licenseDeclared"] == "NOASSERTION"
    assert (base["versionInfo"], base["licenseDeclared"]) == ("v1", "Apache-2.0 WITH LLVM-exception")
    assert f"commit: {git(sdk.folder / 'upstream/base', 'rev-parse', 'v1')}" in base["sourceInfo"]
    assert "patch: 1.patch" in base["sourceInfo"]


def test_no_licence_is_claimed_for_our_own_code_and_any_text_may_stand_for_one(workspace):
    bundled = [yaml.safe_load(path.read_text()) for path in ROOT.glob("recipes/*/*.yaml")]
    ours = {recipe["license"] for recipe in bundled if recipe["source"] == "none" and "conda_forge" not in recipe}
    assert ours == {"NOASSERTION"}
    for name, licence in (("a", "NOASSERTION"), ("b", "MIT, BSD"), ("c", "MIT OR ()")):
        workspace.script(name, f"touch {name}", license=licence)
    workspace.build("a", "b", "c")
    workspace.run("export", "sdk.tar.gz")
    with tarfile.open(workspace.root / "sdk.tar.gz") as archive:
        packages = json.load(archive.extractfile("rocm-sdk/sbom.spdx.json"))["packages"]
    assert {package["licenseDeclared"] for package in packages} == {"NOASSERTION"}
    assert [package.get("licenseComments") for package in packages] == [None, "MIT, BSD", "MIT OR ()"]


def test_the_same_inputs_give_the_same_bytes(sdk):
    other = sdk.second_workspace()
    other.build()
    for suffix in ("gz", "zst"):
        sdk.run("export", f"one.tar.{suffix}")
        other.run("export", f"two.tar.{suffix}")
        assert (sdk.root / f"one.tar.{suffix}").read_bytes() == (other.root / f"two.tar.{suffix}").read_bytes()
    unpack(sdk.root / "one.tar.zst", sdk.folder / "out")
    with tarfile.open(sdk.root / "one.tar.gz") as archive:
        assert {*files_in(sdk.folder / "out"), "rocm-sdk/empty"} == {*archive.getnames()}


def test_the_pod_runs_the_example_that_is_named_and_the_image_has_its_tools(workspace):
    install = 'for each in hip-make hip-cmake; do install -D /dev/null "$INSTALL_DIR/docs/examples/$each/run"; done'
    workspace.recipe("examples", source="none", script={"install": install})
    workspace.build("examples")
    export = ["export", "--container", "image", "--example"]
    assert "It has hip-cmake, hip-make." in workspace.run(*export, "pytorch", status=2)
    workspace.run(*export, "hip-cmake")
    assert "/docs/examples/hip-cmake/run" in (workspace.root / "image/pod.yaml").read_text()
    assert " cmake " in (workspace.root / "image/Containerfile").read_text()


def test_a_changed_sdk_or_a_wrong_call_writes_nothing(sdk):
    assert ".tar.zst" in sdk.run("export", "sdk.zip", status=2)
    assert "babs build hip" in sdk.run("export", "--container", "image", status=1)
    write(sdk.sdk / "share/base", "changed")
    assert "share/base" in sdk.run("export", "sdk.tar.gz", status=1)
    assert not [*sdk.root.glob("*sdk.*"), *sdk.root.glob("image")]


@pytest.mark.parametrize("name", ["backup.tar.gz", "backup.tar.zst"])
def test_only_an_earlier_export_is_replaced(sdk, name):
    file = write(sdk.root / name, "")  # as mktemp leaves it
    for _ in range(2):
        sdk.run("export", name)
    subprocess.run(["tar", "-xf", file, "-C", sdk.folder], check=True, timeout=60)
    write(sdk.folder / "rocm-sdk/mine", "mine")
    subprocess.run(["tar", "-caf", file, "-C", sdk.folder, "rocm-sdk"], check=True, timeout=60)
    for content in (file.read_bytes(), b"notes"):
        write(file, content)
        assert f"{name} exists" in sdk.run("export", name, status=1)
        assert file.read_bytes() == content


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True, timeout=60).stdout


@pytest.mark.parametrize("suffix", ["deb", "rpm"])
def test_a_package_holds_the_archives_files_under_opt_and_declares_what_it_needs(workspace, suffix):
    odd = "touch 'a b%{name}*'; mkdir empty; echo 'int main() {}' | cc -g -xc - -o app; ln -s app link"
    workspace.script("app", odd, run_packages="c++")
    workspace.build("app")
    file = write(workspace.root / f"my sdk.{suffix}", "notes")
    assert "exists" in workspace.run("export", file, status=1)
    file.unlink()
    workspace.run("export", file)
    first = file.read_bytes()
    workspace.run("export", file, under=["sh", "-c", 'umask 077; exec "$@"', "sh"])
    assert file.read_bytes() == first

    (root := workspace.folder / "root").mkdir()
    if suffix == "deb":
        output_of("dpkg-deb", "--extract", file, root)
        assert re.fullmatch(r"libc6 \(>= 2\.\d+\), g\+\+\n", output_of("dpkg-deb", "--field", file, "Depends"))
    else:
        output_of("sh", "-c", 'rpm2archive - <"$0" | tar -xzC "$1"', file, root)
        assert {"gcc-c++", "libc.so.6()(64bit)"} <= {*output_of("rpm", "-qp", "--requires", file).splitlines()}
    workspace.run("export", "sdk.tar.gz")
    output_of("tar", "-xf", workspace.root / "sdk.tar.gz", "-C", workspace.folder)
    assert files_in(root) == {f"opt/rocm-sdk/{path}": each for path, each in files_in(root.parent / "rocm-sdk").items()}
    assert (root / "opt/rocm-sdk/empty").is_dir()


def test_files_that_the_user_added_are_named(workspace):
    workspace.project("base")
    workspace.build("base")
    write(workspace.sdk / "share/mine", "mine")
    assert "did not install them: share/mine." in workspace.run("export", "sdk.tar.gz")
