"""Origins and the fall-back between them, against real git, apt and pip on this machine alone."""

import hashlib
import io
import shutil
import socket
import subprocess
import tarfile
import threading

import pytest
from harness import git, patch_of, write

from rocmbuild.sources.archives import FILES_PER_PACK

COPY = {"install": 'cp -r "$SOURCE_DIR"/. "$INSTALL_DIR"'}
ALL_ORIGINS = {"BABS_ORIGINS": "git,debian,pypi,stand-in"}
needs_apt = pytest.mark.skipif(not shutil.which("apt-get"), reason="the Debian origin needs apt")


@pytest.fixture
def closed_url():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}/demo"


def tarball(members):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            if text.startswith("->"):
                member.type, member.linkname = tarfile.SYMTYPE, text[2:]
            else:
                member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()


def sha256(content):
    return hashlib.sha256(content).hexdigest()


PACKAGING = tarball({"debian/extra-1/value.txt": "extra\n", "debian/extra": "->extra-1", "debian/out": "->../.."})


def debian_mirror(workspace, members, glibc="2.17"):
    """The host's apt, pointed at a mirror that has demo's source and binary, and lacks its .dsc. Returns the pin."""
    mirror, orig = workspace.folder / "debian", tarball(members)
    write(mirror / "pool/demo_1.2.orig.tar.gz", orig)
    write(mirror / "pool/demo_1.2-3.debian.tar.gz", PACKAGING)
    stanza = "Package: demo\nVersion: 1.2-3\nArchitecture: all\nMaintainer: none\nDescription: demo\n"
    write(workspace.folder / "deb/DEBIAN/control", stanza)
    write(workspace.folder / "deb/usr/share/value.txt", "ready-made\n")
    subprocess.run(
        ["dpkg-deb", "-b", workspace.folder / "deb", mirror / "pool/demo.deb"], check=True, capture_output=True
    )
    deb = (mirror / "pool/demo.deb").read_bytes()
    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    indexes = {
        f"main/binary-{architecture}/Packages": f"{stanza}Depends: libc6 (>= {glibc})\nFilename: pool/demo.deb\n"
        f"Size: {len(deb)}\nSHA256: {sha256(deb)}\n",
        "main/source/Sources": "Package: demo\nBinary: demo\nVersion: 1.2-3\nDirectory: pool\nChecksums-Sha256:\n"
        f" {'0' * 64} 1 demo_1.2-3.dsc\n {sha256(orig)} {len(orig)} demo_1.2.orig.tar.gz\n"
        f" {sha256(PACKAGING)} {len(PACKAGING)} demo_1.2-3.debian.tar.gz\n",
    }
    for path, text in indexes.items():
        write(mirror / "dists/sid" / path, text.encode())
    write(workspace.folder / "sources.list", f"deb copy:{mirror} stable main\n")
    settings = f"""
        Dir::Etc::SourceList "{workspace.folder}/sources.list"; Dir::Etc::SourceParts "-"; Dir::Etc::Parts "-";
        Acquire::AllowInsecureRepositories "true"; APT::Get::AllowUnauthenticated "true";
    """
    workspace.env["APT_CONFIG"] = str(write(workspace.folder / "apt.conf", settings))
    return {"package": "demo", "suite": "sid", "version": "1.2", "sha256": sha256(orig)}


@needs_apt
def test_an_unreachable_host_falls_back_to_debian_and_patches_apply_alike(workspace, closed_url):
    pin = debian_mirror(
        workspace, {"demo-1.2/value.txt": "debian\n", "demo-1.2/.gitignore": "*\n", "demo-1.2/link": "->value.txt"}
    )
    workspace.recipe("demo", source={"git": closed_url, "ref": "release-1.2.0", "debian": pin}, script=COPY)
    write(workspace.root / "patches/demo/1.patch", patch_of("value.txt", "debian", "patched"))
    output = workspace.run("build", "demo", env=ALL_ORIGINS)
    assert "fetch again" in output and "demo comes from debian" in output
    assert (workspace.sdk / "link").read_text() == "patched\n"
    assert workspace.json("status")["recipes"][0]["origin"] == "debian"

    workspace.change("demo", source={"git": closed_url, "ref": "release-1.3", "debian": pin})
    assert "it has 1.2, which is not 'release-1.3'" in workspace.run("build", status=1)


@needs_apt
def test_the_folders_that_debian_took_out_are_filled_in(workspace):
    pin = debian_mirror(workspace, {"demo/value.txt": "debian\n", "demo/vendor/extra/left-over": "", "demo/up": "->.."})
    extra = pin | {"sha256": sha256(PACKAGING), "subdir": "extra"}

    def fill(status=0, **folders):
        workspace.recipe("demo", source={"debian": pin | {"fill": folders}}, script=COPY)
        return workspace.run("build", "demo", status=status)

    fill(**{"vendor/extra": extra})
    assert [path.read_text() for path in (workspace.sdk / "vendor/extra").iterdir()] == ["extra\n"]
    fill(**{"vendor/extra": extra, "vendor/whole": pin})
    assert (workspace.sdk / "vendor/whole/value.txt").read_text() == "debian\n"
    assert "has no folder out" in fill(1, vendor=extra | {"subdir": "out"})
    assert "not a folder inside the source" in fill(1, **{"up/x": extra})


@needs_apt
def test_a_folder_of_an_archive_stands_for_the_repository_so_a_fork_builds_alike(workspace):
    pin = debian_mirror(workspace, {"wrapper/value.txt": "wrapper\n", "wrapper/vendor/demo/value.txt": "vendored\n"})
    source = {"git": "https://git.invalid/demo", "ref": "v1.2"}
    for subdir, expected in ((".", "wrapper\n"), ("vendor/demo", "vendored\n")):
        workspace.recipe("demo", source=source | {"debian": pin | {"subdir": subdir}}, script=COPY)
        workspace.run("build", "demo")
        assert (workspace.sdk / "value.txt").read_text() == expected

    workspace.upstream("fork", {"value.txt": "fork\n"})
    workspace.settings(overrides={"demo": {"source": {"git": "../upstream/fork", "ref": "main"}}})
    workspace.run("build")
    assert (workspace.sdk / "value.txt").read_text() == "fork\n"
    workspace.recipe("other", source={"debian": pin | {"subdir": "absent"}}, script=COPY)
    assert "has no folder absent" in workspace.run("build", "other", status=1)


@needs_apt
def test_a_missing_ref_passes_to_the_archive_but_a_wrong_hash_never_ends_in_a_stand_in(workspace):
    pin = debian_mirror(workspace, {"demo/value.txt": "debian\n"})
    workspace.upstream("demo", {})
    workspace.recipe("demo", source={"git": "../upstream/demo", "ref": "v1.2", "debian": pin}, script=COPY)
    assert "has no tag, branch or commit 'v1.2'" in workspace.run("build", "demo")
    assert (workspace.sdk / "value.txt").read_text() == "debian\n"
    workspace.recipe("demo", source={"debian": pin | {"sha256": "1" * 64}}, script=COPY, stand_in={"install": "true"})
    assert "SHA-256" in workspace.run("build", status=1)


@needs_apt
@pytest.mark.parametrize("members", [{"../../escaped": "x"}, {"d/link": "->../../..", "d/link/escaped": "x"}])
def test_an_archive_cannot_reach_outside_its_folder(workspace, members):
    workspace.recipe("demo", source={"debian": debian_mirror(workspace, members)}, script=COPY)
    assert "outside the destination" in workspace.run("build", "demo", status=1)
    assert not list(workspace.folder.rglob("escaped"))


@needs_apt
def test_an_archive_that_fills_several_packs_arrives_whole(workspace):
    members = dict.fromkeys((f"{number:05}" for number in range(FILES_PER_PACK + 1)), "text")
    workspace.recipe("demo", source={"debian": debian_mirror(workspace, members)}, script=COPY)
    workspace.run("checkout", "demo")
    assert git(workspace.root / "src_projects/demo", "ls-files").split() == list(members)


@needs_apt
def test_a_stand_in_is_never_silent_and_gives_way_to_the_source(workspace):
    debian_mirror(workspace, {})
    stand_in = {
        "packages": [{"package": "demo", "suite": "sid", "version": "1.2"}],
        "install": 'cp "$SOURCE_DIR"/usr/share/* "$INSTALL_DIR"',
    }
    source = {"git": "https://git.invalid/demo", "ref": "v1"}
    workspace.recipe(
        "demo", source=source, script=COPY, stand_in=stand_in, evidence={"stand-in": "built", "git": "configured"}
    )
    for _ in range(2):
        assert "Stand-ins, taken ready-made and not built from source: demo" in workspace.run("build", "demo")
    assert (workspace.sdk / "value.txt").read_text() == "ready-made\n"
    assert [(row["origin"], row["evidence"]) for row in workspace.json("list", "demo")] == [("stand-in", "configured")]
    assert "refused, because --from-source" in workspace.run("build", "--from-source", status=1)
    patch = write(workspace.root / "patches/demo/1.patch", "")
    assert "you have patches or overrides" in workspace.run("build", status=1)
    patch.unlink()

    workspace.upstream("demo", {"value.txt": "source\n"})
    write(
        workspace.folder / "home/.gitconfig",
        f'[url "{workspace.folder}/upstream/"]\ninsteadOf = https://git.invalid/\n',
    )
    workspace.run("fetch")
    assert "Stand-in" not in workspace.run("build")
    assert (workspace.sdk / "value.txt").read_text() == "source\n"


def test_a_failed_build_names_the_setting_for_its_stand_in(workspace):
    workspace.project("demo", then="false", stand_in={"install": 'touch "$INSTALL_DIR/ready"'})
    assert "`stand_ins: [demo]`" in workspace.run("build", "demo", status=1)
    workspace.run("build", env={"BABS_STAND_INS": "demo"})
    assert (workspace.sdk / "ready").exists()
    workspace.run("build", status=1)


def test_pypi_serves_a_source_through_pips_settings(workspace):
    backend = (
        "import os\ndef prepare_metadata_for_build_wheel(folder, config_settings=None):\n"
        " os.mkdir(folder + '/demo-1.2.dist-info')\n"
        " open(folder + '/demo-1.2.dist-info/METADATA', 'w')"
        ".write('Metadata-Version: 2.1\\nName: demo\\nVersion: 1.2\\n')\n"
        " return 'demo-1.2.dist-info'\n"
    )
    project = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    sdist = tarball({"demo-1.2/pyproject.toml": project, "demo-1.2/backend.py": backend})
    write(workspace.folder / "index/demo-1.2.tar.gz", sdist)
    pin = {"package": "demo", "version": "1.2", "sha256": sha256(sdist)}
    workspace.recipe("demo", source={"git": "https://git.invalid/demo", "ref": "v1.2", "pypi": pin}, script=COPY)
    workspace.run(
        "build",
        "demo",
        env={"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(workspace.folder / "index"), "PIP_CONFIG_FILE": "/dev/null"},
    )
    assert (workspace.sdk / "backend.py").read_text() == backend


@pytest.mark.parametrize("bytes_read", [0, 1, 1000], ids=["at once", "reset", "after the request"])
def test_a_dropped_connection_is_tried_again(workspace, bytes_read):
    workspace.upstream("demo", {"value.txt": "served\n"})
    with socket.create_server(("127.0.0.1", 0)) as server:

        def drop_then_serve():
            with server.accept()[0] as client:
                client.recv(bytes_read)
            with server.accept()[0] as client:
                daemon = ["git", "daemon", "--inetd", "--export-all", f"--base-path={workspace.folder}/upstream"]
                subprocess.run(daemon, stdin=client, stdout=client)

        threading.Thread(target=drop_then_serve, daemon=True).start()
        workspace.recipe(
            "demo", source={"git": f"git://127.0.0.1:{server.getsockname()[1]}/demo", "ref": "v1"}, script=COPY
        )
        assert "fetch again" in workspace.run("build", "demo", env=ALL_ORIGINS)
    assert (workspace.sdk / "value.txt").read_text() == "served\n"


@pytest.mark.parametrize("length", [40, 8])
def test_a_commit_can_be_the_ref(workspace, length):
    repository = workspace.upstream("demo", {"value.txt": "old\n"})
    commit = git(repository, "rev-parse", "HEAD")
    workspace.upstream("demo", {"value.txt": "new\n"}, tag="v2")
    workspace.recipe("demo", source={"git": str(repository), "ref": commit[:length]}, script=COPY)
    workspace.build("demo")
    assert (workspace.sdk / "value.txt").read_text() == "old\n"


def test_a_fetch_is_shallow_and_can_keep_only_some_folders(workspace):
    workspace.upstream("demo", {"amd/part/x": "old\n", "llvm/huge": "huge\n"})
    git(workspace.upstream("demo", {"amd/part/x": "new\n"}, tag="v2"), "config", "uploadpack.allowFilter", "true")
    workspace.recipe("whole", source={"git": "../upstream/demo", "ref": "v2"}, script={})
    workspace.recipe("part", source={"git": "../upstream/demo", "ref": "v2", "only": "amd/part"}, script={})
    workspace.run("apply-patches", "whole", "part")
    assert git(workspace.source("whole", ""), "log", "--format=%s") == "v2"
    assert git(workspace.source("part", ""), "ls-files") == "amd/part/x"


def test_patches_and_edits_reach_into_submodules(workspace):
    workspace.upstream("inner", {"value.txt": "inner\n", "other.txt": "other\n"})
    git(workspace.upstream("demo", {}, tag="v0"), "submodule", "add", "../inner", "third/inner")
    workspace.upstream("demo", {})
    workspace.recipe("demo", source={"git": "../upstream/demo", "ref": "v1", "submodules": True}, script=COPY)
    write(workspace.root / "patches/demo/1.patch", patch_of("third/inner/value.txt", "inner", "patched"))
    workspace.build("demo")
    write(workspace.source("demo", "third/inner/other.txt"), "edited\n")
    workspace.build()
    assert [(workspace.sdk / "third/inner" / name).read_text() for name in ("value.txt", "other.txt")] == [
        "patched\n",
        "edited\n",
    ]

    workspace.recipe("plain", source={"git": "../upstream/demo", "ref": "v1"}, script={})
    workspace.build("plain")
    workspace.run("checkout", "plain")
    assert not workspace.source("plain", "third/inner/value.txt").exists()
