# llvm/bin is where ROCm projects look for the compiler. A plain clang would take /opt/rocm, or the newest
# GCC folder even if that has no C++ headers, so these drivers name the SDK and the host compiler's folder.
# They also load compiler_plugin.
summary: clang drivers that know where the SDK is
license: NOASSERTION
source: none
files: {.: amdclang}
build_type: release
depends: [compiler_plugin, llvm]
run_packages: [c++]
script:
  install: |
    mkdir -p "$INSTALL_DIR"/{bin,llvm/bin}
    cd "$INSTALL_DIR/llvm/bin"
    ln -s ../lib/llvm/{include,lib} ..
    for tool in amdgpu-arch clang-offload-bundler ld.lld llc lld opt \
        llvm-{addr2line,ar,as,config,cov,cxxfilt,dis,dwarfdump,link,mc,nm,objcopy,objdump} \
        llvm-{profdata,ranlib,readelf,readobj,size,strip,symbolizer}; do
      ln -s "../../lib/llvm/bin/$tool" .
    done
    ln -s ../llvm/bin/llvm-symbolizer ../../bin  # the sanitizers look for it in PATH, to name source lines

    cp "$SOURCE_DIR/rocm.cfg" .
    gcc_dir=$(realpath -s "$(dirname "$("$CXX" -print-file-name=crtbegin.o)")")
    template=$(<"$SOURCE_DIR/driver.in")
    template=${template//@GCC_DIR@/"$gcc_dir"}
    for driver in clang clang++; do
      plain=$driver-plain
      [ -e "$ROCM_PATH/lib/llvm/bin/$plain" ] || plain=$driver  # in an llvm recipe without forward-to-drivers
      printf '%s\n' "${template//@DRIVER@/$plain}" >$driver
      chmod +x $driver
      ln -s $driver amd$driver
      ln -s ../llvm/bin/$driver ../../bin/amd$driver
    done
checks:
  - printf '#include <string>\nint main() { return std::string().size(); }\n' >x.cpp && amdclang++ x.cpp && ./a.out
