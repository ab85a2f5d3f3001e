summary: The host packages that BuildStream needs in the benchmark
source: none
host_packages: [bubblewrap]
script: {}
