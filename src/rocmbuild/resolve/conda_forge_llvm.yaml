# Takes the place of the llvm recipe. SOURCE_DIR holds the packages that recipes/release.yaml pins.
summary: conda-forge's LLVM
source: none
host_packages: [zlib, zstd]
script:
  install: |
    llvm=$INSTALL_DIR/lib/llvm
    mkdir -p "$llvm"/{bin,include,lib,share}
    for package in "$SOURCE_DIR"/*.conda; do
      cmake -E tar xf "$package"
      cmake -E tar xf pkg-*.tar.zst
      cmake -E tar xf info-*.tar.zst
      [ ! -d info/licenses ] || mv info/licenses "$llvm/share/$(basename "$package" .conda)-licenses"
      # A gigabyte that the shared libraries hold again.
      rm -rf info ./*.tar.zst lib/lib{LLVM,clang}*.a
    done

    # The larger programs that no SDK needs, and the rarer sanitizers.
    rm -f bin/{clangd,clang-tidy*,llvm-exegesis*,iconv} lib/libompd.so
    rm -f lib/clang/*/lib/*/libclang_rt.{cfi,ctx,dd,dfsan,dyndd,fuzzer,hwasan,lsan,memprof,msan,nsan,rtsan,scudo,stats,xray}*
    mv bin/* "$llvm/bin"
    mv include/{clang,clang-c,lld,llvm,llvm-c} "$llvm/include"
    mv lib/{clang,cmake,lib*.so,lib*.so.[0-9]*,liblld*.a} "$llvm/lib"
    mv include/omp*.h "$llvm"/lib/clang/*/include
    cd "$llvm"
    find . -type l ! -readable -delete

    # conda has packages for these links, which would bring a C library and a linker of their own.
    for program in bin/*-"$LLVM_MAJOR"; do
      [ -e "${program%-*}" ] || ln -s "${program#bin/}" "${program%-*}"
    done
    forward-to-drivers bin
    ln -sr lib/libclang-cpp.so."$LLVM_MAJOR".* lib/libclang-cpp.so
    # Where the SDK's own libraries look for it, and where the run path of a program that clang links leads.
    ln -s llvm/lib/libomp.so ..
    mkdir "lib/clang/$LLVM_MAJOR/lib/linux/x86_64"
    ln -sr lib/libomp.so "lib/clang/$LLVM_MAJOR/lib/linux/x86_64"

    # CMake reads these after the lists of targets, and then does not insist on the files that were left out.
    for targets in llvm/LLVMExports clang/ClangTargets; do
      echo 'unset(_cmake_import_check_targets)' >"lib/cmake/$targets-trimmed.cmake"
    done
