# Part of amdclang: gives -fopenmp the SDK's runtimes.
case " $* " in *" -fopenmp "* | *" -fopenmp=libomp "*)
    set -- --config="$sdk/lib/openmp/search.cfg" "$@"
    [ -n "${HIPCC_NO_RPATH-}" ] || set -- --config="$sdk/lib/openmp/rpath.cfg" "$@"
esac
