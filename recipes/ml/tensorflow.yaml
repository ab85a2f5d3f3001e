# The build from git has never run, and has not been checked against the branch's own files.
summary: TensorFlow with ROCm, from AMD's branch
license: Apache-2.0
source:
  git: https://github.com/ROCm/tensorflow-upstream
  ref: r2.18-rocm-enhanced
depends: [hipBLAS, hipCUB, hipFFT, hipRAND, hipSOLVER, hipSPARSE, MIOpen, rccl, rocm_core, roctracer]
optional:
  hipBLASLt: XLA fuses nothing into a matrix product  # the stand-in crashes without it
host_packages: [curl, patchelf, python-headers]
network: true  # Bazel downloads over a hundred archives
gpu: true
compiler: host
env:
  TF_NEED_ROCM: 1
  TF_NEED_CLANG: 0
  TF_NEED_CUDA: 0
  TF_SET_ANDROID_WORKSPACE: 0
  CC_OPT_FLAGS: -Wno-sign-compare
  USE_DEFAULT_PYTHON_LIB_PATH: 1
prepare: |
  curl --fail --location --output bazel https://releases.bazel.build/6.5.0/release/bazel-6.5.0-linux-x86_64
  sha256sum --check <<<"a40ac69263440761199fcb8da47ad4e3f328cbe79ffbf4ecc14e5ba252857307 bazel"
  chmod +x bazel

  # It ignores a GPU that is not on this list.
  python3 - "$SOURCE_DIR/third_party/xla/xla/stream_executor/device_description.h" <<'END'
  import os, pathlib, sys
  header, start = pathlib.Path(sys.argv[1]), "kSupportedGfxVersions[]{"
  before, after = header.read_text().split(start)
  targets = "".join(f'"{target.partition(":")[0]}",' for target in os.environ["GPU_TARGETS"].split(";"))
  header.write_text(before + start + targets + after)
  END
python:
  build: |
    export PATH=$BUILD_DIR:$PATH PYTHON_BIN_PATH=$(command -v python3) TF_ROCM_AMDGPU_TARGETS=${GPU_TARGETS//;/,}
    cd "$SOURCE_DIR"
    ./configure </dev/null
    bazel --batch --output_user_root="$BUILD_DIR/bazel-root" build --jobs="$JOBS" --config=opt --config=rocm \
      --repo_env=HERMETIC_PYTHON_VERSION="$(python3 -c 'import sysconfig; print(sysconfig.get_python_version())')" \
      --repo_env=TF_ROCM_AMDGPU_TARGETS --repo_env=WHEEL_NAME=tensorflow_rocm //tensorflow/tools/pip_package:wheel
    install -Dt "$BUILD_DIR/wheel" bazel-bin/tensorflow/tools/pip_package/wheel_house/*.whl
  wheel_folder: wheel
  versions: ">=3.10,<3.13"
  requires:
    [absl-py==2.3.1, astunparse==1.6.3, certifi==2025.8.3, charset-normalizer==3.4.3, flatbuffers==25.2.10, gast==0.6.0,
     google-pasta==0.2.0, grpcio==1.74.0, h5py==3.14.0, idna==3.10, keras==3.11.3, markdown-it-py==4.0.0, mdurl==0.1.2,
     ml_dtypes==0.4.1, namex==0.1.0, numpy==1.26.4, opt_einsum==3.4.0, optree==0.17.0, packaging==25.0, protobuf==4.25.8,
     Pygments==2.19.2, requests==2.32.5, rich==14.1.0, setuptools==80.9.0, six==1.17.0, termcolor==3.1.0,
     typing_extensions==4.15.0, urllib3==2.5.0, wrapt==1.14.2]
finish: &find_sdk |
  cd "$INSTALL_DIR"/lib/python*/site-packages/tensorflow
  patchelf --set-rpath '$ORIGIN/../../..' libtensorflow_framework.so.2  # it opens the math libraries
  # Seventy other files link RCCL or the runtime below it, and this module is imported before them.
  test -e python/platform/self_check.py
  cat >>python/platform/self_check.py <<'END'
  import ctypes, pathlib
  ctypes.CDLL(pathlib.Path(__file__).parents[5] / "librccl.so.1")
  END
stand_in:
  wheels: [tensorflow-rocm==2.14.0.600, keras==2.14.0, ml_dtypes==0.2.0, tensorflow-estimator==2.14.0]
  python_versions: "<3.12"
  unsupported:
    gfx8*: &wheel AMD's wheel turns it down
    gfx90[29c]: *wheel
    gfx1*: *wheel
  host_packages: [patchelf]
  install: *find_sdk
checks:
  - python: |
      import tensorflow as tf
      assert tf.test.is_built_with_rocm() and tf.matmul([[2.0]], [[3.0]]) == 6
tests:
  product:
    gpu: true
    python: |
      import tensorflow as tf
      tf.config.set_soft_device_placement(False)
      x = tf.reshape(tf.range(64.0), [8, 8])
      with tf.device("GPU:0"):
          assert ((x @ x).numpy() == x.numpy() @ x.numpy()).all()
