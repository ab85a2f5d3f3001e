#include <algorithm>

#include "products.hpp"

void multiply(const Call& call) {
  tiled::Queue queue{nullptr, call.multiprocessors};
  queue.scratch_bytes = std::min<size_t>(tiled::scratch_bytes(call.product, call.multiprocessors), call.most_scratch);
  CHECK(hipMalloc(&queue.scratch, queue.scratch_bytes));
  CHECK(tiled::multiply(call.product, queue));
  CHECK(hipDeviceSynchronize());
  CHECK(hipFree(queue.scratch));
}
