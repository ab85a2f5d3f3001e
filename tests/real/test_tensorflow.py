"""TensorFlow over the SDK. MIOpen's source is in no registry, so Debian's build takes its place."""

import re
import sys

import debian_sid
import pytest
import yaml
from emulation import emulate, run
from harness import write

SOURCE = {
    "git": "https://github.com/tensorflow/tensorflow",
    "ref": "v2.14.1",
    "only": ["third_party/gpus"],
    "debian": {
        "package": "tensorflow",
        "suite": "sid",
        "version": "2.14.1+dfsg",
        "sha256": "9dfff0627def4e999f66a80d0fb57fd0651d12d525dcd67d6c24f1e9bca72b93",
    },
}
LIBRARIES = {"rocblas": "librocblas4", "hipfft": "libhipfft0", "rocrand": "librocrand1", "MIOpen": "libmiopen1"}
BELOW_THOSE = ["librocfft0", "libsqlite3-0", "libbz2-1.0", "libboost-atomic1.90.0", "libboost-filesystem1.90.0"]
# No registry has one for HIP 6. TensorFlow makes a handle of it, and multiplies with rocBLAS.
HIPBLASLT = """
source: none
script:
  install: |
    mkdir "$INSTALL_DIR/lib"
    printf 'int hipblasLt%s() { return 0; }' Create Destroy | cc -shared -xc - -o "$INSTALL_DIR/lib/libhipblaslt.so"
"""


@pytest.fixture(scope="module")
def debian(require, tmp_path_factory):
    require("hipBLAS", "hipFFT", "hipSOLVER", "hipSPARSE")
    return debian_sid.unpack(tmp_path_factory.mktemp("debian"), *LIBRARIES.values(), *BELOW_THOSE, "libmiopen-dev")


def test_its_own_detection_accepts_the_sdk_and_wants_miopen(built, debian, real, tmp_path):
    write(real.root / "recipes/detection.yaml", yaml.safe_dump({"source": SOURCE, "script": {}}))
    real.run("apply-patches", "detection")
    detect = [sys.executable, real.source("detection", "third_party/gpus/find_rocm_config.py")]
    run("cp", "--recursive", "--symbolic-link", built / "sdk/include", tmp_path)
    assert "MIOpen" in run(*detect, env={"ROCM_PATH": str(tmp_path)}, status=1)
    (tmp_path / "include/miopen").symlink_to(debian / "usr/include/miopen")
    found = dict(re.findall(r"(\w+)_version_number: (\d+)", run(*detect, env={"ROCM_PATH": str(tmp_path)})))
    assert found["rocm"].startswith("604") and found.keys() >= {"hipruntime", "rocblas", "hipsolver", "hipsparse"}


@pytest.mark.timeout(3600)
def test_the_stand_in_multiplies_on_a_gfx90a(debian, real):
    """The runtime and RCCL are ours. The math libraries are Debian's, since ours take hours for each target."""
    for name in ("hipBLAS", "hipCUB", "hipFFT", "hipRAND", "hipSOLVER", "hipSPARSE", "MIOpen"):
        write(real.root / f"recipes/{name}.yaml", "source: none\nscript: {}\n")
    write(real.root / "recipes/hipBLASLt.yaml", HIPBLASLT)
    overrides = {"rccl": {"cmake": {"BUILD_ALLREDUCE_ONLY": "ON"}}}
    write(real.root / "babs.yaml", yaml.safe_dump({"targets": ["gfx90a"], "overrides": overrides}))
    real.run("build", "tensorflow", "--yes")

    folder = debian_sid.libraries(debian)
    for name in LIBRARIES:
        (folder / f"lib{name}.so").unlink(missing_ok=True)
        (folder / f"lib{name}.so").symlink_to(next(folder.glob(f"lib{name}.so.*")))
    env = {
        "PYTHONPATH": str(next(real.sdk.glob("lib/python*/site-packages"))),
        "ROCBLAS_TENSILE_LIBPATH": str(next(folder.glob("rocblas/*/library"))),
    }
    example = [*debian_sid.loader(debian, real.sdk), sys.executable, real.sdk / "docs/examples/tensorflow/product.py"]
    assert "gave the right result" in emulate(real.sdk, "gfx90a", *example, env=env)
