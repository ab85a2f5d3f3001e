# What recipes may name under `host_packages`. `has` is a program, or a file under /usr, that proves it is there;
# without one, the package manager is asked. Of several names, the first that it offers is taken.
packages:
  c++: {has: c++, apt: g++, dnf: gcc-c++, pacman: gcc}
  gfortran: {has: gfortran, apt: gfortran, dnf: gcc-gfortran, pacman: gcc-fortran}
  make: {has: make, apt: make, dnf: make, pacman: make}
  git: {has: git, apt: git, dnf: git, pacman: git}
  curl: {has: curl, apt: curl, dnf: curl, pacman: curl}
  patchelf: {has: patchelf, apt: patchelf, dnf: patchelf, pacman: patchelf}
  perl: {apt: perl, dnf: perl, pacman: perl}  # on Fedora the program comes without Perl's own modules
  pkg-config: {has: pkg-config, apt: pkg-config, dnf: pkgconf-pkg-config, pacman: pkgconf}
  python3: {has: python3, apt: python3, dnf: python3, pacman: python}
  python-venv: {apt: python3-venv, dnf: python3, pacman: python}
  dpkg-deb: {has: dpkg-deb, apt: dpkg, dnf: dpkg, pacman: dpkg}
  rpmbuild: {has: rpmbuild, apt: rpm, dnf: rpm-build, pacman: rpm-tools}
  sshd: {has: sbin/sshd, apt: openssh-server, dnf: openssh-server, pacman: openssh}
  xxd: {has: xxd, apt: xxd, dnf: xxd, pacman: tinyxxd}
  python-headers: {has: include/python3*/Python.h, apt: python3-dev, dnf: python3-devel, pacman: python}
  # Arch has older Pythons only in the AUR, which pacman does not install from.
  python3.9: {has: include/python3.9/Python.h, apt: python3.9-dev, dnf: python3.9-devel}
  python3.10: {has: include/python3.10/Python.h, apt: python3.10-dev, dnf: python3.10-devel}
  python3.11: {has: include/python3.11/Python.h, apt: python3.11-dev, dnf: python3.11-devel}
  python3.12: {has: include/python3.12/Python.h, apt: python3.12-dev, dnf: python3.12-devel}
  python3.13: {has: include/python3.13/Python.h, apt: python3.13-dev, dnf: python3.13-devel}
  python3.14: {has: include/python3.14/Python.h, apt: python3.14-dev, dnf: python3.14-devel, pacman: python314}
  python3.15: {has: include/python3.15/Python.h, apt: python3.15-dev, dnf: python3.15-devel}
  boost-filesystem: {apt: libboost-filesystem-dev, dnf: boost-devel, pacman: boost}
  bzip2: {has: bzip2, apt: bzip2, dnf: bzip2, pacman: bzip2}
  libbz2: {has: include/bzlib.h, apt: libbz2-dev, dnf: bzip2-devel, pacman: bzip2}
  nlohmann-json: {has: include/nlohmann/json.hpp, apt: nlohmann-json3-dev, dnf: json-devel, pacman: nlohmann-json}
  fmt: {has: include/fmt/core.h, apt: libfmt-dev, dnf: fmt-devel, pacman: fmt}
  msgpack: {has: include/msgpack.hpp, apt: libmsgpack-cxx-dev libmsgpack-dev, dnf: msgpack-devel, pacman: msgpack-cxx}
  openblas: {apt: libopenblas-dev, dnf: openblas-devel, pacman: openblas}
  openssl: {has: include/openssl/ssl.h, apt: libssl-dev, dnf: openssl-devel, pacman: openssl}
  sqlite: {has: include/sqlite3.h, apt: libsqlite3-dev, dnf: sqlite-devel, pacman: sqlite}
  libdrm: {has: include/libdrm/amdgpu.h, apt: libdrm-dev, dnf: libdrm-devel, pacman: libdrm}
  libelf: {has: include/libelf.h, apt: libelf-dev, dnf: elfutils-libelf-devel, pacman: libelf}
  libgl: {has: include/GL/glx.h, apt: libgl-dev, dnf: libglvnd-devel, pacman: libglvnd}
  libjpeg: {has: include/jpeglib.h, apt: libjpeg-dev, dnf: libjpeg-turbo-devel, pacman: libjpeg-turbo}
  libpng: {has: libpng-config, apt: libpng-dev, dnf: libpng-devel, pacman: libpng}
  libnuma: {has: include/numa.h, apt: libnuma-dev, dnf: numactl-devel, pacman: numactl}
  libxml2: {has: include/libxml2/libxml/parser.h, apt: libxml2-dev, dnf: libxml2-devel, pacman: libxml2}
  zlib: {has: include/zlib.h, apt: zlib1g-dev, dnf: zlib-devel, pacman: zlib}
  zstd: {has: include/zstd.h, apt: libzstd-dev, dnf: libzstd-devel, pacman: zstd}

# `llvm` lists the ways to get LLVM 22: the first whose `ask` prints `says` is on offer.
managers:
  apt:
    distributions: [debian, ubuntu]
    install: apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends
    installed: dpkg-query --show --showformat=${db:Status-Status}
    offered: apt-cache show --no-all-versions
    owner: dpkg-query --search
    in_image: >-
      apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends {}
      && rm -r /var/lib/apt/lists/*
    llvm:
      - ask: apt-cache show clang-22
        says: "Package: clang-22"
        also_on: [debian 12, debian 13, ubuntu 26.04]
        packages: clang-22 clang-tools-22 lld-22 liblld-22-dev llvm-22-dev libclang-22-dev libclang-rt-22-dev libomp-22-dev
  dnf:
    distributions: [fedora, rhel]
    install: dnf install --assumeyes
    installed: rpm --query --whatprovides
    offered: dnf --quiet repoquery
    owner: rpm --query --queryformat=%{NAME} --file
    in_image: dnf install --assumeyes {} && dnf clean all
    llvm:
      - ask: dnf --quiet repoquery llvm-devel
        says: ":22."
        packages: clang clang-devel clang-tools-extra compiler-rt libomp-devel lld lld-devel llvm llvm-devel llvm-static
      - ask: dnf --quiet repoquery llvm22-devel
        says: ":22."
        packages: >-
          clang22 clang22-devel clang22-tools-extra compiler-rt22 libomp22-devel lld22 lld22-devel llvm22 llvm22-devel
          llvm22-static
  pacman:
    distributions: [arch]
    install: pacman --sync --needed --noconfirm
    installed: pacman --query
    offered: pacman --sync --info
    owner: pacman --query --quiet --owns
    in_image: pacman --sync --refresh --sysupgrade --needed --noconfirm {}
    llvm:
      - {ask: pacman --sync --info llvm, says: ": 22.", packages: clang compiler-rt lld llvm openmp}
      - {ask: pacman --sync --info llvm22, says: ": 22.", packages: clang22 compiler-rt22 lld22 llvm22 openmp}
