"""Debian's own builds of ROCm's libraries and their tests, unpacked into a folder and never installed."""

import subprocess

from rocmbuild.host.apt import debian_mirror

RUNTIME = ["libc6", "libgcc-s1", "libstdc++6"]  # the host's may be too old for them


def unpack(folder, *packages):
    """Returns the folder that stands for the root."""
    for part in ("lists/partial", "cache/archives/partial", "empty"):
        (folder / part).mkdir(parents=True)
    keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
    (folder / "sources.list").write_text(f"deb [signed-by={keyring}] {debian_mirror()} sid main\n")
    places = {"Etc::SourceList": "sources.list", "Etc::SourceParts": "empty", "State::Lists": "lists", "Cache": "cache"}
    options = [f"-oDir::{name}={folder / place}" for name, place in places.items()]
    options += ["-oAcquire::Check-Valid-Until=false", "-oAcquire::Languages=none", "-oAPT::Sandbox::User=root"]
    for action in (["update"], ["download", *RUNTIME, *packages]):
        subprocess.run(["apt-get", "-qq", *options, *action], cwd=folder, check=True, timeout=1800)
    for package in folder.glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, folder / "root"], check=True, timeout=1800)
    return folder / "root"


def libraries(root):
    return root / "usr/lib/x86_64-linux-gnu"


def loader(root, sdk):
    """The words that start a program with the unpacked libraries, and the SDK's for all others."""
    found = libraries(root)
    return [found / "ld-linux-x86-64.so.2", "--library-path", f"{found}:{found}/blas:{found}/lapack:{sdk}/lib"]
