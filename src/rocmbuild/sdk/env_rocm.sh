# Puts this SDK in reach of the current bash or zsh:  source env_rocm.sh
if [ -n "${ZSH_VERSION-}" ]; then
    eval '_rocm_script=${(%):-%x}'
    case $ZSH_EVAL_CONTEXT in *:file*) ;; *) _rocm_script= ;; esac
elif [ -n "${BASH_VERSION-}" ] && (return 0 2>/dev/null); then
    _rocm_script=${BASH_SOURCE[0]}
else
    _rocm_script=
fi
if [ -z "$_rocm_script" ]; then
    echo "This file has to be sourced by bash or zsh, not run:  source $0" >&2
    return 1 2>/dev/null || exit 1
fi

_rocm_without() {
    local list=":$2:"
    while [ "$list" != "${list/":$1:"/:}" ]; do list=${list/":$1:"/:}; done
    list=${list#:}
    printf '%s' "${list%:}"
}

# Moves a folder to the front of a list, so that a second time changes nothing.
_rocm_first() {
    set -- "$1" "$(_rocm_without "$1" "$2")"
    printf '%s' "$1${2:+:$2}"
}

# The same for a folder of this SDK, which replaces that of the SDK that was sourced before.
_rocm_use() {
    [ -z "$_rocm_former" ] || set -- "$1" "$(_rocm_without "$_rocm_former$1" "$2")"
    _rocm_first "$ROCM_PATH$1" "$2"
}

# Any other ROCM_PATH may be /usr, whose folders have to stay.
if [ -e "${ROCM_PATH:-/dev/null}/bin/env_rocm.sh" ]; then _rocm_former=$ROCM_PATH; else _rocm_former=; fi
ROCM_PATH=$(readlink -f -- "$_rocm_script")
export ROCM_PATH="${ROCM_PATH%/bin/*}"
export ROCM_HOME="$ROCM_PATH"
export HIP_PATH="$ROCM_PATH"
export HIP_PLATFORM=amd
export HIP_CLANG_PATH="$ROCM_PATH/llvm/bin"
export DEVICE_LIB_PATH="$ROCM_PATH/amdgcn/bitcode"
export PATH="$(_rocm_use /bin "${PATH-}")"
if [ -e "${VIRTUAL_ENV-}/rocm-constraints.txt" ]; then  # a `babs venv`, whose python has to stay the one its pip serves
    PATH=$(_rocm_first "$VIRTUAL_ENV/bin" "$PATH")
fi
export LD_LIBRARY_PATH="$(_rocm_use /lib "${LD_LIBRARY_PATH-}")"
export CMAKE_PREFIX_PATH="$(_rocm_use "" "${CMAKE_PREFIX_PATH-}")"
export PKG_CONFIG_PATH="$(_rocm_use /lib/pkgconfig "$(_rocm_use /share/pkgconfig "${PKG_CONFIG_PATH-}")")"
# Khronos's OpenCL loader, which some programs bring along, adds these to the host's platforms.
export OCL_ICD_FILENAMES="$(_rocm_use /lib/libamdocl64.so "${OCL_ICD_FILENAMES-}")"
if [ ! -e "$ROCM_PATH/lib/libamdocl64.so" ]; then
    OCL_ICD_FILENAMES=$(_rocm_without "$ROCM_PATH/lib/libamdocl64.so" "$OCL_ICD_FILENAMES")
fi
unset -f _rocm_without _rocm_first _rocm_use
unset _rocm_script _rocm_former
