summary: The host packages that the tests need
source: none
host_packages: [fish, ccache, make, python3, sshd, zlib, zsh, zstd]
script: {}
