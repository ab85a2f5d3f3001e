summary: The host packages without which some of tests/real are skipped
source: none
host_packages: [ccache, debootstrap]
script: {}
