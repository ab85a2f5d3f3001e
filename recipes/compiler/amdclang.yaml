# llvm/bin is where ROCm projects look for the compiler. A plain clang would take /opt/rocm, or the newest
# GCC folder even if that has no C++ headers, so these drivers name the SDK and the host compiler's folder.
summary: clang drivers that know where the SDK is
license: MIT
source: none
depends: [llvm]
run_packages: [c++]
script:
  install: |
    mkdir -p "$INSTALL_DIR"/{bin,llvm/bin} && cd "$INSTALL_DIR/llvm/bin"
    ln -s ../lib/llvm/{include,lib} ..
    for tool in amdgpu-arch clang-offload-bundler ld.lld llc lld opt \
        llvm-{ar,as,config,dis,link,mc,nm,objcopy,objdump,ranlib,readelf,readobj,strip}; do
      ln -s "../../lib/llvm/bin/$tool" .
    done
    ln -s ../llvm/bin/clang ../../bin/amdclang
    ln -s ../llvm/bin/clang++ ../../bin/amdclang++

    cat >rocm.cfg <<'END'
    --rocm-path="<CFGDIR>/../.."
    --hip-path="<CFGDIR>/../.."
    -isystem "<CFGDIR>/../../include"
    END
    gcc_dir=$(dirname "$("$CXX" -print-file-name=crtbegin.o)")
    for driver in clang clang++; do
      cat >$driver <<END
    #!/bin/sh
    self=\$(readlink -f -- "\$0")
    sdk=\${self%/llvm/bin/*}
    gcc_dir='$(realpath -s "$gcc_dir")'
    case \${1-} in -cc1*) exec "\$sdk/lib/llvm/bin/$driver" "\$@" ;; esac
    [ ! -e "\$gcc_dir/crtbegin.o" ] ||
        set -- --start-no-unused-arguments --gcc-install-dir="\$gcc_dir" --end-no-unused-arguments "\$@"
    exec "\$sdk/lib/llvm/bin/$driver" --config="\$sdk/llvm/bin/rocm.cfg" "\$@"
    END
      chmod +x $driver
    done
checks:
  - printf '#include <string>\nint main() { return std::string().size(); }\n' >x.cpp && amdclang++ x.cpp && ./a.out
evidence: {recipe: built}
