summary: The host packages that the tests need
source: none
host_packages: [make, zsh]
script: {}
