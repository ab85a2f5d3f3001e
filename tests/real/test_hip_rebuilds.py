"""Exact rebuilds, upstream's layout and provoked failures, on the real sources."""

import re
import shutil
import uuid

import pytest
from harness import ROOT, git, write
from machine import needs_root

SMI = "rocm_smi_lib"


def test_a_second_build_compiles_nothing_and_new_targets_only_the_gpu_recipes(real):
    assert real.build() == []
    assert "up to date" in real.run("build")
    other = "gfx1010" if real.json("status")["targets"] == ["gfx1012"] else "gfx1012"
    plan = real.json("build", "--dry-run", "--gfx", other)
    assert [step["name"] for step in plan if step["action"] != "none"] == ["rocRAND"]


def test_working_on_rocm_smi_lib(real):
    real.build()
    assert real.compiled_by("rebuild", SMI) == [SMI]
    # No other file names this one, so the build folder is kept.
    source = real.source(SMI, "src/rocm_smi_main.cc")
    words = f"Edit {uuid.uuid4()}"  # the store keeps what earlier runs built
    source.write_text(source.read_text().replace("(KFD node discovery)", f"({words})", 1))
    assert real.build() == [SMI]
    compiled = re.findall(r"Building CXX object (\S+)", real.run("log", SMI, "--phase", "build"))
    # The first file of its group holds its code.
    assert {path.rpartition("/")[2] for path in compiled} == {"rocm_smi.cc.o", "rocm_smi_main.cc.o"}

    real.run("save-patches", SMI)
    shutil.rmtree(real.source(SMI, ""))
    shutil.rmtree(real.sdk)
    assert real.build() == []
    assert words in source.read_text() and words.encode() in (real.sdk / "lib/librocm_smi64.so").read_bytes()


def test_the_runtimes_generated_code_is_up_to_date_once_it_is_made(real):
    """Or every edit of the ROCR runtime recompiles the files that include it."""
    make = "ninja amd_trap_handler_v2 amd_blit_shaders_v2"
    output = real.run("shell", "rocr_runtime", "--", "bash", "-ec", f"babs_configure; {make}; {make} -n")
    assert output.count("no work to do") == 1


def test_upstream_git_gives_the_same_patched_sources(real, new_workspace):
    """Serves Debian's sources from repositories with upstream's names, tags and folders."""
    real.run("checkout")
    through_git = new_workspace()
    recipes = {row["name"]: row for row in real.json("list") if row["origin"] == "debian" and row["name"] != "llvm"}
    overrides = {}  # a commit selects git, although the store has the tested tree
    for name, recipe in recipes.items():
        url = re.search(r"git: https://github.com/(\S+)", (ROOT / recipe["file"]).read_text())[1]
        if not (repository := real.folder / "github" / url).exists():
            git(real.folder, "clone", "-q", "--bare", real.source(name, ""), repository)
            git(repository, "tag", recipe["version"])
        overrides[name] = {"source": {"commit": git(repository, "rev-parse", "HEAD")}}
    through_git.settings(overrides=overrides)
    rule = {
        "GIT_CONFIG_KEY_0": f"url.file://{real.folder}/github/.insteadOf",
        "GIT_CONFIG_VALUE_0": "https://github.com/",
    }
    through_git.run("apply-patches", *recipes, env={"GIT_CONFIG_COUNT": "1", **rule})
    real.run("apply-patches")
    assert {"comgr", "hip", "rocr_runtime", "rocRAND", SMI} <= recipes.keys()
    assert {row["origin"] for row in through_git.json("list") if row["name"] in recipes} == {"git"}
    for name in recipes:
        served = set(git(through_git.source(name, ""), "ls-tree", "-r", "HEAD").splitlines())
        assert len(served) > 5 and served <= set(git(real.source(name, ""), "ls-tree", "-r", "HEAD").splitlines())


def mounted(script):
    return ["unshare", "-m", "sh", "-ec", f'{script}\nexec "$@"', "sh"]


@needs_root
def test_a_missing_header(real):
    layers = f"lowerdir=/usr/include,upperdir={real.folder}/top/upper,workdir={real.folder}/top/work"
    hide = f"mount --mkdir -t tmpfs none {real.folder}/top; mkdir {real.folder}/top/upper {real.folder}/top/work\n"
    hide += f"mount -t overlay -o {layers} none /usr/include; rm /usr/include/libdrm/drm.h"
    output = real.run("rebuild", SMI, status=1, under=mounted(hide))
    assert "libdrm/drm.h: No such file" in output and "libdrm-dev" in output


@needs_root
def test_a_full_disk(real):
    real.settings(build=SMI, overrides={SMI: {"cost": {"disk_mb": 0}}})  # or the build is refused at its start
    real.run("apply-patches")
    megabytes = sum(path.stat().st_size for path in real.source(SMI, "").rglob("*") if ".git" not in path.parts) >> 20
    small = f"mount --mkdir -t tmpfs -o size={megabytes + 3}m none {real.root}/builddir"
    output = real.run("rebuild", SMI, status=1, under=mounted(small))
    assert "No space left" in output and "The disk is full" in output


@pytest.mark.parametrize(
    ("option", "advice"),
    [
        ({"CMAKE_CXX_COMPILER_LAUNCHER": ["prlimit", "--as=120000000"]}, "ran out of memory"),
        ({"CMAKE_CXX_FLAGS": "-fno-such-thing"}, "does not accept -fno-such-thing"),
    ],
    ids=["too little memory", "a bad option"],
)
def test_an_override_that_fails(real, option, advice):
    real.settings(build=SMI, overrides={SMI: {"cmake": option}})
    assert advice in real.run("build", status=1)


def test_a_bad_patch(real):
    write(real.root / "patches/hip/9-mine.patch", "--- a/README.md\n+++ b/README.md\n@@ -1 +1 @@\n-not there\n+new\n")
    output = real.run("build", status=1)
    assert "9-mine.patch does not apply: hunk 1 of README.md" in output and "babs save-patches hip" in output
