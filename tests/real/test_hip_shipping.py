"""The real SDK on its way to other hosts: S3, a mirror, an archive and a container."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from emulation import built_target
from harness import files_in, write
from keys import new_key
from machine import needs_root
from s3 import s3_server

from rocmbuild.host import apt, machine

NO_GPU = "No usable GPU was found. `babs doctor` says why."
OFFLINE = ["unshare", "--net"]
needs_debian_12 = pytest.mark.skipif(
    machine.distribution() != "debian 12" or not shutil.which("debootstrap"), reason="it needs Debian 12's debootstrap"
)


def run(*command, **options):
    subprocess.run(command, check=True, timeout=600, **options)


def with_empty_store(real):
    real.env |= {"XDG_CACHE_HOME": str(real.folder / "cache")}
    return real


def test_a_second_user_gets_the_sdk_from_s3(real, new_workspace):
    with s3_server() as env:
        env |= {"BABS_CACHE": "s3://team/babs", "BABS_TRUSTED_KEYS": new_key(real.folder / "key")}
        real.build("--push", env=env | {"BABS_SIGNING_KEY": str(real.folder / "key")})
        other = with_empty_store(new_workspace())
        assert other.build(env=env) == []
    assert ": check\n" not in other.output and "not taken" not in other.output
    assert files_in(other.sdk) == files_in(real.sdk)


@needs_root
def test_a_mirror_serves_a_host_with_no_network(real, new_workspace):
    """Equal keys show that it has the same inputs, so only one recipe is compiled again."""
    real.run("fetch", "--mirror", mirror := real.folder / "mirror")
    offline = with_empty_store(new_workspace())
    for part in ("artifacts", "keys", "checked"):
        shutil.copytree(real.cache / part, offline.folder / "cache/babs" / part, symlinks=True)
    assert offline.build("--mirror", mirror, under=OFFLINE) == []
    assert offline.compiled_by("rebuild", "rocPRIM", under=OFFLINE) == ["rocPRIM"]


def test_the_spdx_tools_accept_the_bill_of_materials(real, built):
    real.run("export", "sdk.tar.gz", "--prefix", built / "sdk")
    run("tar", "-xf", "sdk.tar.gz", "rocm-sdk/sbom.spdx.json", cwd=real.root)
    run(Path(sys.executable).with_name("pyspdxtools"), "-i", real.root / "rocm-sdk/sbom.spdx.json")


@pytest.fixture(scope="module")
def debian(tmp_path_factory):
    """What the debian:12 image holds, and this host's way to reach apt's and pip's servers."""
    root, mirror = tmp_path_factory.mktemp("debian"), apt.debian_mirror().rstrip("/")
    root.chmod(0o755)
    run("debootstrap", "--variant=minbase", "bookworm", root, mirror)
    write(root / "etc/apt/sources.list.d/security.list", f"deb {mirror}-security bookworm-security main\n")
    write(
        root / "etc/apt/apt.conf.d/snapshot",
        'Acquire::Check-Valid-Until "false";\nDpkg::Options {"--force-unsafe-io";};\n',
    )
    write(root / "etc/host-certificates", Path("/etc/ssl/certs/ca-certificates.crt").read_bytes())
    index = os.environ.get("PIP_INDEX_URL")
    write(root / "etc/pip.conf", "[global]\ncert = /etc/host-certificates\n" + f"index-url = {index}\n" * bool(index))
    yield root
    shutil.rmtree(root)


def inside(root, command, env, user=0, status=0):
    mounts = """mount -t proc proc "$0/proc"; mount --rbind /dev "$0/dev"; mount --rbind /sys "$0/sys"
        for gpu in "$0"/dev/dri "$0"/sys/module/amdgpu "$0"/sys/devices/virtual/kfd; do
          if [ -d "$gpu" ]; then mount -t tmpfs none "$gpu"; fi
        done
        exec "$@" """
    chroot = ["unshare", "-m", "sh", "-ec", mounts, root, "chroot", f"--userspec={user}:{user}", root, "env", "-i"]
    variables = [f"{name}={value}" for name, value in env.items()]
    done = subprocess.run([*chroot, *variables, *command], capture_output=True, text=True, timeout=600)
    assert done.returncode == status, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout + done.stderr


@needs_root
@needs_debian_12
def test_the_archive_and_then_the_pod_work_in_a_fresh_root(real, built, debian):
    import kubernetes_validate

    env = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "DEBIAN_FRONTEND": "noninteractive"}
    stated = real.json("export", "sdk.tar.gz", "--prefix", built / "sdk")["packages"]
    run("tar", "-xf", real.root / "sdk.tar.gz", "-C", debian / "srv")
    inside(debian, ["sh", "-ec", 'apt-get update; apt-get install -y --no-install-recommends "$@"', "sh", *stated], env)
    for example in ("hip-make", "hiprtc"):
        assert NO_GPU in inside(debian, [f"/srv/rocm-sdk/docs/examples/{example}/run"], env, user=1, status=1)
    assert "ROCk module" in inside(debian, ["/srv/rocm-sdk/bin/rocminfo"], {}, status=1)

    # The Containerfile's steps, one by one. What the archive needs is a part of what they install.
    image = real.json("export", "--container", context := real.root / "image", "--prefix", built / "sdk")["image"]
    user = 0
    for verb, _, rest in (line.partition(" ") for line in (context / "Containerfile").read_text().splitlines()):
        words = rest.split()
        if verb == "RUN":
            inside(debian, ["sh", "-c", rest], env, user)
        elif verb == "COPY":
            shutil.copytree(context / words[0], f"{debian}{words[1]}")
        elif verb == "ADD":
            run("tar", "-xf", context / words[0], "-C", f"{debian}{words[1]}")
        elif verb == "ENV":
            env |= dict(word.split("=") for word in words)
        elif verb == "USER":
            user = int(rest)
        else:
            assert verb in ("#", "FROM", "WORKDIR", "CMD") or rest == "BASE=debian:12"
    pod = yaml.safe_load((context / "pod.yaml").read_text())
    kubernetes_validate.validate(pod, "1.32", strict=True)
    (container,) = pod["spec"]["containers"]
    assert (
        container["image"] == image
        and "latest" not in image
        and user == pod["spec"]["securityContext"]["runAsUser"] != 0
    )
    output = inside(debian, container["command"], env, user, status=1)
    assert output.index("[no-amd-gpu]") < output.index(NO_GPU) and "library-does-not-load" not in output
    emulated = ["gpu-emulator", built_target(built / "sdk"), "--", *container["command"]]
    assert "gave the right result" in inside(debian, emulated, env, user).splitlines()[-1]
