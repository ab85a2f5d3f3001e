"""The real SDK on its way to other hosts: S3, a mirror, an archive, a container, packages and the GitHub action."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from emulation import built_target
from harness import ROOT, files_in, write
from keys import new_key
from machine import needs_root
from s3 import s3_server

from rocmbuild.host import apt, machine

NO_GPU = "No usable GPU was found. `babs doctor` says why."
AS_ROOT = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "DEBIAN_FRONTEND": "noninteractive"}
APT_INSTALL = ["sh", "-ec", 'apt-get update; apt-get install -y --no-install-recommends "$@"', "sh"]
EXAMPLE = "/opt/rocm-sdk/docs/examples/hip-make/run"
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
def bare_debian(tmp_path_factory):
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


@pytest.fixture
def debian(bare_debian, tmp_path):
    """A fresh copy, so that no test finds the packages that another has installed."""
    run("cp", "-a", bare_debian, root := tmp_path / "root")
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

    env = dict(AS_ROOT)
    stated = real.json("export", "sdk.tar.gz", "--prefix", built / "sdk")["packages"]
    run("tar", "-xf", real.root / "sdk.tar.gz", "-C", debian / "srv")
    inside(debian, [*APT_INSTALL, *stated], env)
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


@needs_root
@needs_debian_12
def test_the_deb_and_then_the_rpm_install_run_for_another_user_and_are_removed_whole(real, built, debian):
    def use_and_remove(*remove):
        example = ["/opt/rocm-sdk/bin/gpu-emulator", built_target(built / "sdk"), "--", EXAMPLE]
        assert "gave the right result" in inside(debian, example, {"PATH": "/usr/bin"}, user=1)
        inside(debian, ["/opt/rocm-sdk/bin/rocm-smi", "--help"], AS_ROOT)
        assert [*debian.glob("opt/**/__pycache__")]
        inside(debian, [*remove, "rocm-sdk"], AS_ROOT)
        assert not [*debian.glob("opt/*")]

    for suffix in ("deb", "rpm"):
        real.run("export", debian / f"srv/sdk.{suffix}", "--prefix", built / "sdk")
    inside(debian, [*APT_INSTALL, "/srv/sdk.deb"], AS_ROOT)
    assert inside(debian, ["dpkg", "--verify", "rocm-sdk"], AS_ROOT) == ""
    use_and_remove("apt-get", "remove", "-y")

    # rpm knows nothing of what apt has installed, so it misses every dependency. The .deb has brought them.
    inside(debian, [*APT_INSTALL, "rpm"], AS_ROOT)
    missed = inside(debian, ["rpm", "--install", "/srv/sdk.rpm"], AS_ROOT, status=1)
    assert all(f"{each} is needed" in missed for each in ("libdrm_amdgpu.so.1()(64bit)", "gcc-c++", "python3"))
    inside(debian, ["rpm", "--install", "--nodeps", "/srv/sdk.rpm"], AS_ROOT)
    assert inside(debian, ["rpm", "--verify", "--nodeps", "rocm-sdk"], AS_ROOT) == ""
    use_and_remove("rpm", "--erase")


def run_action(root, inputs, caches):
    """Runs action.yml's steps as a new runner would, with `caches` for GitHub's. Returns the output and environment."""
    shutil.rmtree(root / "runner", ignore_errors=True)
    files = {f"GITHUB_{name}": write(root / "runner" / name, "") for name in ("OUTPUT", "ENV", "PATH")}
    env = AS_ROOT | {name: f"/{file.relative_to(root)}" for name, file in files.items()}
    env |= {"HOME": "/root", "RUNNER_TEMP": "/runner", "GITHUB_ACTION_PATH": "/action"}
    values = {f"inputs.{name}": value for name, value in inputs.items()} | {"toJSON(inputs)": json.dumps(inputs)}

    def filled(mapping):
        return {key: re.sub(r"\$\{\{ (.*?) \}\}", lambda at: values[at[1]], text) for key, text in mapping.items()}

    def assignments(name):
        return dict(line.split("=", 1) for line in files[name].read_text().splitlines())

    output = ""
    for step in yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]:
        given = filled(step.get("with", {}))
        if "run" in step:
            assert "${{" not in step["run"]
            write(files["GITHUB_OUTPUT"], "")
            command = [step["shell"], "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
            output += inside(root, command, env | filled(step.get("env", {})))
            values |= {f"steps.{step.get('id')}.outputs.{k}": v for k, v in assignments("GITHUB_OUTPUT").items()}
        elif step["uses"].startswith("actions/cache/restore@"):
            matched = next((key for key in reversed(caches) if key.startswith(given["restore-keys"])), "")
            values[f"steps.{step['id']}.outputs.cache-matched-key"] = matched
            if matched:
                shutil.copytree(caches[matched], f"{root}{given['path']}", symlinks=True)
        else:
            assert step["uses"].startswith("actions/cache/save@")
            left, *right = re.fullmatch(r"(\S+) != format\('\{0\}\{1\}', (\S+), (\S+)\)", step["if"]).groups()
            if values[left] != "".join(values[name] for name in right):
                caches[given["key"]] = shutil.copytree(f"{root}{given['path']}", root / given["key"], symlinks=True)
    path = [*reversed(files["GITHUB_PATH"].read_text().splitlines()), env["PATH"]]
    return output, env | assignments("GITHUB_ENV") | {"PATH": ":".join(path)}


@needs_root
@needs_debian_12
def test_the_action_builds_once_and_then_serves_later_steps_from_its_cache(real, built, debian):
    """Its one recipe copies the SDK that is already built, which saves compiling it again."""
    needs = real.json("export", "sdk.tar.zst", "--prefix", built / "sdk")["packages"]
    run("tar", "-xf", real.root / "sdk.tar.zst", "-C", debian / "srv")
    copy = 'cp -a /srv/rocm-sdk/. "$INSTALL_DIR"; cd "$INSTALL_DIR"\n'
    copy += "rm -r .babs .info/gpu-targets bin/{env_rocm.sh,target.lst}"
    needs.remove("llvm-22")  # in a recipe, that name stands for the whole toolchain
    recipe = {"source": "none", "host_packages": needs, "script": {"install": copy}}
    folder = "/my  'project'"  # no shell would leave this as it is
    write(Path(f"{debian}{folder}/recipes/copied.yaml"), yaml.safe_dump(recipe))
    for part in ("src", "recipes", "patches"):
        shutil.copytree(ROOT / part, debian / "action" / part)
    run("cp", "babs", "pyproject.toml", "README.md", debian / "action", cwd=ROOT)
    inside(debian, [*APT_INSTALL, "ca-certificates", "git", "python3-venv", "llvm-22"], AS_ROOT)

    inputs, caches = {"gfx": built_target(built / "sdk"), "build": "copied", "workspace": folder}, {}
    cold, _ = run_action(debian, inputs, caches)
    assert "copied: built" in cold and len(caches) == 1
    shutil.rmtree(debian / "srv/rocm-sdk")
    inside(debian, ["find", folder, "-mindepth", "1", "-not", "-path", "*/recipes*", "-delete"], AS_ROOT)
    warm, env = run_action(debian, inputs, caches)
    assert "copied: built" not in warm and len(caches) == 1
    own_step = 'cd /tmp; hipcc "$ROCM_PATH/docs/examples/saxpy.hip"; gpu-emulator "$0" -- ./a.out; babs --version'
    assert "gave the right result" in inside(debian, ["sh", "-ec", own_step, inputs["gfx"]], env)
