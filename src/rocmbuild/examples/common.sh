# Each `run` starts here: the SDK's environment, and a folder to build in, since the SDK may be read-only.
set -eu
here=$(dirname "$(readlink -f "$0")")
source "$here/../../../bin/env_rocm.sh"
build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT
cd "$build"
