# Most hosts get an LLVM that cannot be patched, so its faults are corrected from outside. See docs/reference/fixes.md.
summary: Corrections for LLVM's faults in GPU code, which the drivers and comgr load
license: NOASSERTION
source: none
files: {.: ../../src/native/compiler_plugin}
depends: [llvm]
build_type: release  # whatever the setting, since clang cannot load a library that was built for a sanitizer
cmake:
  LLVM_HEADERS: ${ROCM_PATH}/lib/llvm/include
checks:
  # Without the plugin, this union is returned in registers, and the trap stops the back end.
  - |
    cat >x.c <<'END'
    union cell { struct { char tag; int a, b; } tagged; int words[3]; };
    union cell copy(union cell *from) { return *from; }
    void put(double *out, long i, long n) { if (i >= n) __builtin_trap(); out[i] = 1; }
    END
    compile() {
      "$ROCM_PATH/lib/llvm/bin/clang" -O2 -nogpulib --target=amdgcn-amd-amdhsa -mcpu=gfx1100 x.c \
        --config="$ROCM_PATH/llvm/bin/corrections.cfg" --config="$ROCM_PATH/llvm/bin/corrections_lto.cfg" "$@"
    }
    compile -S -emit-llvm
    grep 'copy(.*sret' x.ll
    compile
    compile -flto
