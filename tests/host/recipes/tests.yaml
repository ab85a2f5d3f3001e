summary: The host packages that the tests need
source: none
host_packages: [fish, ccache, make, python3, rpmbuild, sshd, zlib, zsh, zstd]
script: {}
