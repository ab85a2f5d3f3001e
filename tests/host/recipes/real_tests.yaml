summary: The host packages without which some tests are skipped
source: none
host_packages: [ccache, debootstrap, iproute2]
script: {}
