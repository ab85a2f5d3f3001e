#include "products.hpp"

void multiply(const Call& call) { CHECK(tiled_gemm::launch(call.problem, call.multiprocessors, nullptr)); }
