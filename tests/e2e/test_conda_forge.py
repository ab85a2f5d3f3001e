"""LLVM from conda-forge, with a made-up package on a local mirror of the channel. `.ci/long` builds on the real one."""

import functools
import hashlib
import http.server
import json
import shutil
import tarfile
import threading
import zipfile

import pytest
import yaml
from harness import patch_of, write
from rattler import Channel

from rocmbuild.store.packing import pack

MAJOR = "99"  # which no host has
FILE = f"linux-64/clang-{MAJOR}.1.0-h0_0.conda"
FILES = {
    f"bin/clang-{MAJOR}": '#!/bin/sh\ncat >/dev/null; echo "$0"\n',
    "bin/clangd": "",
    "include/omp.h": "",
    f"lib/clang/{MAJOR}/include/stddef.h": "",
    f"lib/clang/{MAJOR}/lib/linux/libclang_rt.builtins-x86_64.a": "",
    **{f"include/{name}/x.h": "" for name in ("clang", "clang-c", "lld", "llvm", "llvm-c")},
    **{f"lib/cmake/{name}/x.cmake": "" for name in ("clang", "llvm")},
    **{f"lib/{name}": "" for name in (f"libclang-cpp.so.{MAJOR}.1", "libomp.so", "liblldELF.a", "libLLVMCore.a")},
}


def write_package(path, scratch):
    path.parent.mkdir(parents=True)
    with zipfile.ZipFile(path, "w") as package:
        for section, files in (("pkg", FILES), ("info", {"info/licenses/LICENSE": "terms"})):
            members = {name: write(scratch / name, text) for name, text in files.items()}
            for member in members.values():
                member.chmod(0o755)
            with package.open(f"{section}-{path.stem}.tar.zst", "w") as output:
                pack(members, output)


def pin(workspace, **changes):
    sha256 = hashlib.sha256((workspace.folder / "channel" / FILE).read_bytes()).hexdigest()
    package = {"file": FILE, "sha256": sha256, "license": "MIT", "mb": 3} | changes
    release = {"release": "6.4", "llvm": MAJOR, "conda_forge_llvm": [package]}
    write(workspace.root / "recipes/release.yaml", yaml.safe_dump(release))


@pytest.fixture
def channel(workspace):
    """The workspace wants `user`, which runs clang. The host has no such LLVM, and its apt offers none."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            server.requests.append(self.path)

    write_package(workspace.folder / "channel" / FILE, workspace.folder / "package")
    pin(workspace)
    workspace.script("user", '"$ROCM_PATH/lib/llvm/bin/clang" >/dev/null; touch used', depends="llvm")
    workspace.settings(build=["user"], toolchain="conda-forge")
    handler = functools.partial(Handler, directory=workspace.folder / "channel")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.requests = []
        mirrors = f'[mirrors]\n"{Channel("conda-forge").base_url}" = ["http://127.0.0.1:{server.server_port}/"]\n'
        write(workspace.folder / "home/.config/rattler/config.toml", mirrors)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


def origin_of_llvm(workspace, *flags, **options):
    return workspace.json("build", "--dry-run", *flags, **options)[0]["origin"]


def test_it_goes_through_the_store_the_mirror_and_the_bill_of_materials(workspace, channel):
    assert "3 MB to download" in workspace.run("build", "--dry-run") and not channel.requests
    output = workspace.run("build")
    assert "3 MB to download" in output and "llvm: fetched from conda-forge" in output
    llvm = workspace.sdk / "lib/llvm"
    assert not llvm.is_symlink() and (llvm / "bin/clang").is_file() and (workspace.sdk / "lib/libomp.so").is_file()
    assert not (llvm / "bin/clangd").exists() and not (llvm / "lib/libLLVMCore.a").exists()
    assert (workspace.root / "builddir/user/rocm/lib/llvm").readlink().is_relative_to(workspace.cache)
    assert "Nothing to do" in workspace.run("gc") + workspace.run("build", "--dry-run")

    assert workspace.json("export", "sdk.tar.gz")["host_llvm"] is None
    with tarfile.open(workspace.root / "sdk.tar.gz") as archive:
        packages = {
            each["name"]: each for each in json.load(archive.extractfile("rocm-sdk/sbom.spdx.json"))["packages"]
        }
    assert packages["llvm"]["versionInfo"] == f"{MAJOR}.1.0" and "conda-forge" in packages["llvm"]["sourceInfo"]
    assert packages["clang"]["checksums"][0]["checksumValue"] in (workspace.root / "recipes/release.yaml").read_text()

    workspace.run("fetch", "--mirror", workspace.folder / "mirror")
    other = workspace.second_workspace()
    shutil.copytree(workspace.folder / "home/.config", other.folder / "home/.config")
    other.run("build", "--mirror", workspace.folder / "mirror")
    assert (other.sdk / "used").exists() and channel.requests == [f"/{FILE}"]


def test_a_package_that_is_wrong_or_missing_is_refused(workspace, channel):
    pin(workspace, sha256="0" * 64)
    assert "not the pinned 000" in workspace.run("build", status=1)
    pin(workspace, file=FILE.replace("h0_0", "h0_1"))
    output = workspace.run("build", status=1)
    assert "404" in output and "toolchain: source" in output and not workspace.sdk.exists()
    pin(workspace, file=FILE.replace(MAJOR, "98"))
    assert f"pins no LLVM {MAJOR}" in workspace.run("build", status=2)


def test_any_recipe_can_name_packages(workspace, channel):
    package = {"file": FILE, "sha256": hashlib.sha256((workspace.folder / "channel" / FILE).read_bytes()).hexdigest()}
    workspace.script("tool", 'cp "$SOURCE_DIR"/*.conda .', conda_forge=[package])
    workspace.settings(build=["tool"])
    assert "tool: fetched from conda-forge" in workspace.run("build")
    assert [path.name for path in workspace.sdk.glob("*.conda")] == [FILE.removeprefix("linux-64/")]
    workspace.change("tool", conda_forge=[package | {"file": FILE.replace("h0_0", "h0_1")}])
    assert "toolchain" not in workspace.run("build", status=1)
    workspace.change("tool", source={"git": "../upstream/tool"})
    assert "needs `source: none`" in workspace.run("build", status=2)


def test_auto_takes_it_unless_source_is_asked_for(workspace, channel):
    workspace.settings(toolchain="auto")
    assert origin_of_llvm(workspace) == "conda-forge"
    assert origin_of_llvm(workspace, "--from-source") is None
    assert origin_of_llvm(workspace, env={"BABS_ORIGINS": "debian"}) is None
    assert origin_of_llvm(workspace, "--from-source", "--toolchain", "conda-forge") == "conda-forge"
    write(workspace.root / "patches/llvm/mine.patch", patch_of("value", "1", "2"))
    assert origin_of_llvm(workspace, "--toolchain", "conda-forge") is None


def test_the_llvm_that_a_build_was_given_stays_for_later_commands(workspace, channel):
    workspace.settings(toolchain="source")
    before = (workspace.root / "babs.yaml").read_text()
    workspace.run("build", "--toolchain", "conda-forge", "--dry-run")
    assert "holds no LLVM" in workspace.run("build", "--toolchain", "no-such-folder", status=2)
    assert (workspace.root / "babs.yaml").read_text() == before
    workspace.run("build", "--toolchain", "conda-forge")
    assert "Nothing to do" in workspace.run("build", "--dry-run")


def test_a_workspace_that_has_fetched_llvms_source_stays_with_it(workspace, channel):
    release = (workspace.root / "recipes/release.yaml").read_text()
    workspace.as_clone()
    write(workspace.root / "recipes/release.yaml", release)
    workspace.upstream("llvm", {"file": ""})
    write(workspace.root / "recipes/compiler/llvm.yaml", "source: {git: ../upstream/llvm}\nscript: {}\n")
    workspace.publish()
    workspace.settings(toolchain="auto")
    assert origin_of_llvm(workspace) == "conda-forge"
    workspace.run("fetch", "--from-source")
    assert origin_of_llvm(workspace) == "git" and not channel.requests
