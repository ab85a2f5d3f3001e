# The kinds of line in a log. Patterns here and in the files beside it are RE2, and match anywhere in one line.
# `^` is the start of the line after any wrapper's prefix.

# A compiler's error, at a line of a source file. It is fatal whatever words it holds, such as `hipError_t`.
diagnostic: ['^\S+:\d+(:\d+)?: (fatal )?error: ']

# An error that a program does not outlive, however much follows it.
fatal:
  - '(:\d+|\)): (fatal error|error|Error|Fatal Error)( [A-Z]+\d+)?: |(?i:fatal error|internal compiler error): '
  - '(^|[\s/])(cc1\w*|g?cc|[gc]\+\+|(amd)?clang(\+\+)?|hipcc|lld|ld|ld\.\w+|ninja|configure|(llvm|clang)-[\w-]+)(-\d+)?: error: '
  - '^(nvcc|ptxas) (fatal|error) +: '
  - '(^|\s)fatal: |CMake Error|meson\.build:\d+:\d+: ERROR|^\s*error\[E\d+\]|^\S+\.go:\d+:\d+: '
  - '(^|\s)E: [A-Z]'
  - 'undefined reference to|multiple definition of|symbol lookup error'
  - '(ld|ld\.\w+): (cannot find|cannot open|final link failed|unrecognized|.*relocation .* (can ?not be used|truncated))'
  - 'error while loading shared libraries'
  - ': command not found|: \d+: \S+: not found$|: bad interpreter|: syntax error|: unbound variable$'
  - '\*\*\* (No rule to make|No targets specified|missing separator|.*\.  Stop\.)'
  - 'Assertion .* failed|GGML_ASSERT\(.*failed|GGML_ASSERT: |Check failed: |terminate called (after|without)'
  - '^panic: |panicked at |Tensile::FATAL|LLVM ERROR|PLEASE submit a bug report'
  - '^gpu-emulator: |^SUMMARY: \w+Sanitizer: '

# A failure of the GPU, which matters even where a server goes on after it. So does one that a cause has under `alone`.
gpu_error: ['\b(HIP|ROCm|CUDA|rocBLAS|MIOpen) [Ee]rror: |[Aa]borting with error|Memory critical error by agent|Unable to open /dev/kfd']

# The last line of Python's traceback, which says more than a logger's line before it.
exception:
  - '(^|[\s\]])([\w.]*(Error|Exception)|DistributionNotFound|[\w.]*UnsupportedPlatform):( |$)'
  - '^\s*((Assertion|NotImplemented|Runtime|Import|Value|Timeout|EOF)Error|KeyboardInterrupt)$'

# An error that a program may outlive.
error:
  - '(?i)(^|[\s:\]])(error|fatal)( [A-Z]+\d+)?:(\s|$)'
  - '(?i)level=(error|fatal)|"level": ?"(error|fatal)"|\[(error|fatal|critical)\]'
  - '(^|\s)(ERROR|FATAL|CRITICAL)(\s|:\w)|^[EF]\d{4} [\d:.]+ |^[EF] \S+:\d+\] '
  - 'undefined symbol: |version `[^'']+'' not found|cannot open shared object file'
  - ': not found$|: Permission denied$|curl: \(\d+\)'
  - '\b(cp|mv|ln|cd|cat|install|mkdir|rm|sed|tar|chmod|env|bash|sh|gmake|make)(\[\d+\])?: .*(: No such file or directory|cannot |can''t )'
  - 'Segmentation fault|Illegal instruction|Bus error|Floating point exception|^SIG(SEGV|ILL|BUS|FPE): '
  - 'double free or corruption|stack smashing detected|(free|malloc)\(\): (invalid|corrupted)'
  - 'python[\d.]*: No module named '
  - 'ROCk module is NOT (loaded|live)|HIP error|hipError[A-Z]|HSA_STATUS_ERROR|Call returned \d|(?i:(roc|hip)[a-z]+_status_\w*(error|failed|mismatch))'
  - '\*ERROR\*|\b(amdgpu|kfd)\b.*([Ff]ailed|[Ee]rror -?\d|timed? ?out)|\bBUG: |Oops: |Kernel panic|segfault at |general protection fault'

# These only repeat that something failed, as a wrapper's last line does. One is shown if the log has nothing better.
echo:
  - '(^|\s)FAILED: |ninja: build stopped|make(\[\d+\])?: \*\*\* (\[|Waiting|Error)|\d errors? generated'
  - 'ld returned \d+ exit status|(linker|frontend|assembler|-link) command failed|lto-wrapper failed'
  - 'error: command .* failed|CalledProcessError|subprocess-exited-with-error|metadata-generation-failed'
  - '(^|: )[Ff]ailed command: |^failed to execute:|[Cc]ommand (.* )?failed( with (exit|return|error|status|code)|: )'
  - 'CMake Error at \S*_generated_\S*\.cmake:|error: could not compile |error: the following command '
  - 'Failed building wheel|Could not build wheels|Error compiling objects for extension|Command errored out'
  - 'ERROR: Failed to build|Error building extension|The build backend returned an error|ERROR Backend subprocess'
  - 'Configuring incomplete|Error in configuration|Errors while running CTest'
  - '\{standard input\}.*Error: (open CFI|unknown pseudo-op|no such instruction|unbalanced|expecting|bad|missing)'
  - '==> (Error: (ProcessError|\S+: Package was not installed|Installation request)|ERROR: A failure occurred)'
  - 'error: (builder for|Cannot build) ''/nix|ERROR: \S+ failed \(\w+ phase\)|error: Bad exit status from|dh_auto_\w+: error'
  - 'dpkg-buildpackage: error|did not complete successfully|Build did NOT complete|Process completed with exit code [1-9]'
  - '^(build|configure|install) failed: |ChildFailedError|failed \(exitcode: |Engine core initialization failed'
  - 'Aborted( \(.*\)$|$| {2})|^SIGABRT: |Fatal Python error: Aborted|Main process exited, code=(killed|dumped)'
  - 'llama runner (process has )?terminated|error loading llama server|hsa api call failure at: '
  - '^gpu-emulator: the run failed'
  - 'Fatal error during GPU init|amdgpu.*probe .*failed with error'

# Never the error: warnings, quoted source and commands, and what every healthy run prints.
noise:
  - '(?i)^[^:]*(:\d+)*:? ?\b(warning|note|remark|hint)\b\]?[: ]'
  - '\b\w+Warning: |: Warning \[|(?i:level=|"level": ?")(?i:trace|debug|info|warn)|\[(INFO|DEBUG|WARN|WARNING)\]'
  - '^([\d:,./ -]+|\S+ - )?(INFO|DEBUG|WARN|WARNING)\b|^[IW](\d{4} [\d:.]+ +\d+)? \S+:\d+\] '
  - '^\s*\d* +\| '
  - '^\s*(-- |\++ |\$ |checking |Checking |Performing |Looking for |Applying: |Subject: )'
  - '(?i)\(ignored\)|: ignored\.$|\bnon-?fatal\b|\b(0|no) errors?\b|error: (0|none|success)$'
  - '^\s*(raise|except|class|def|return|throw|print|assert|if|case|#define)\b|^\s*File "|^#\d+ +0x'
  - '^Search for .?hipError|hipError_t|Returned hipSuccess|\b0 (tests? )?(failed|failures)|Tensile::WARNING|hipErrorNotReady|hipError(String|Name)'
  - 'cannot find -l(aio|cufile)\b.*directory$'
  - 'fatal: (not a git repository \(or any|No names found|No tags can describe)'
  - 'pip''s dependency resolver does not currently|amdgpu\.ids: No such file|Unable to register cu(DNN|FFT|BLAS) factory'
  # The driver does without these firmware files.
  - 'amdgpu/\w+_(ta|cap|2)\.bin|module verification failed|amdgpu.*(?i:secure ?display|optional|LOAD_TA)|Failed to get user pages: -14'

# A file that a configure script compiles to learn what the compiler takes. An error in it is an answer.
probe_file: ['conftest\.|meson-private|/flagcheck\.|CompilerId']

# A sign that the program got over the errors before it.
recovery:
  - '^-- Configuring done|^\s*Successfully (installed|built) |During handling of the above exception'
  - '(?i)starting server|server (is )?(listening|started)|running on (local URL|http)|startup complete'
  - '(?i)falling back to|continuing without'

# Wording that may be an error, or not. It counts only at the very end of a log, or beside an echo.
vague:
  - '(?i)(^|[\s:\]"])(error (while|in|during|code|occurred|\w+ing)|failed|failure|cannot|can''t|could not|couldn''t|unable to|not found|not supported|unsupported)([\s:.,!]|$)'
  - 'No such file or directory|[Pp]ermission denied|timed out'

# Of the kernel's lines, only those on its GPU driver or on a crash count; a healthy boot has other errors.
kernel: ['^\[ *\d+\.\d{6}\] |^\[\w{3} \w{3} [ \d]\d [\d:]{8} \d{4}\] |(^| )kernel: ']
driver: ['amdgpu|kfd|\[drm|\bBUG: |Oops: |Kernel panic|segfault at |general protection fault']

# The first line of a paragraph that may speak of errors and is none: CMake's warnings, and its test compiles.
cmake_warning: ['CMake (Deprecation )?Warning']
probe: ['cmTC_|TryCompile-|CMakeTmp']

# A line that belongs to the one before it, and so does not show that the program went on.
continuation: ['^(\s|$)|^Traceback \(most|^The above exception|^"""$']
