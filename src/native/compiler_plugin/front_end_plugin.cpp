// The entry of the library that clang loads with -fplugin. It is apart from the other, since lld has no clang in it.
#include "corrections.h"

[[gnu::constructor]] static void on_load() { amdgpu_corrections::correct_front_end(); }
