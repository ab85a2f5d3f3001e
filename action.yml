name: ROCm SDK from babs
description: Gives the later steps of a job the ROCm SDK and the GPU emulator. After the first run they come from a cache.
inputs:
  gfx:
    description: The GPU targets, such as `gfx1100 gfx90a`. It is needed unless the workspace's babs.yaml names them.
  build:
    description: The profiles and recipes to build. The default is what the workspace's babs.yaml names, or `hip`.
  workspace:
    description: A folder with your own babs.yaml, recipes or patches.
outputs:
  sdk:
    description: The SDK's folder. Later steps also have it in ROCM_PATH.
    value: ${{ steps.paths.outputs.folder }}/sdk
runs:
  using: composite
  steps:
    - id: paths
      name: Name the cache
      shell: bash
      env:
        INPUTS: ${{ toJSON(inputs) }}
      run: |
        hash=$({ cat /etc/os-release; uname -m; printenv INPUTS; } | sha256sum)
        printf '%s\n' "folder=$RUNNER_TEMP/babs" "key=babs-${hash:0:16}-" >>"$GITHUB_OUTPUT"
    # Any earlier store will do, because babs checks each artifact's key and builds only what is missing.
    - id: restore
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.paths.outputs.folder }}/cache/babs
        key: ${{ steps.paths.outputs.key }}
        restore-keys: ${{ steps.paths.outputs.key }}
    - id: build
      name: Build the SDK
      shell: bash
      env:
        FOLDER: ${{ steps.paths.outputs.folder }}
        WORKSPACE: ${{ inputs.workspace }}
        BABS_TARGETS: ${{ inputs.gfx }}
        BABS_BUILD: ${{ inputs.build }}
      run: |
        if [ -n "$WORKSPACE" ]; then cd -- "$WORKSPACE"; else mkdir -p "$FOLDER/workspace"; cd "$FOLDER/workspace"; fi
        export XDG_CACHE_HOME=$FOLDER/cache BABS_PREFIX=$FOLDER/sdk
        "$GITHUB_ACTION_PATH/babs" -C . build --install-deps --yes
        "$GITHUB_ACTION_PATH/babs" -C . gc
        hash=$(ls -R "$XDG_CACHE_HOME/babs/keys" | sha256sum)
        echo "contents=${hash:0:16}" >>"$GITHUB_OUTPUT"
    # It is saved now, so that a failure in the job's own steps does not lose the build.
    - if: steps.restore.outputs.cache-matched-key != format('{0}{1}', steps.paths.outputs.key, steps.build.outputs.contents)
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.paths.outputs.folder }}/cache/babs
        key: ${{ steps.paths.outputs.key }}${{ steps.build.outputs.contents }}
    - name: Put the SDK and babs in the job's environment
      shell: bash
      env:
        FOLDER: ${{ steps.paths.outputs.folder }}
      run: |
        before=$(env | sort)
        source "$FOLDER/sdk/bin/env_rocm.sh"
        comm -13 <(printf '%s\n' "$before") <(env | sort) | sed '/^PATH=/d' >>"$GITHUB_ENV"
        printf '%s\n' "$GITHUB_ACTION_PATH" "$ROCM_PATH/bin" >>"$GITHUB_PATH"
