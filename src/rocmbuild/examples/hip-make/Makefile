# hipcc compiles for the SDK's targets unless it is given --offload-arch.
saxpy: saxpy.hip common.h
	hipcc -O2 saxpy.hip -o $@
