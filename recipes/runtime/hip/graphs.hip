// Graphs and stream capture in the shapes that HIP 6.4 gets wrong without our patches.
// Several cases crashed or hung, so the first argument names one case to run alone.
#include <hip/hip_ext.h>
#include <pthread.h>

#include <chrono>
#include <thread>

#include "expect.h"

__global__ void add(int* sum, int amount) { atomicAdd(sum, amount); }
__global__ void copy(const int* from, int* to) { *to = *from; }

template <class... Types>
hipGraphNode_t kernel_node(hipGraph_t graph, std::vector<hipGraphNode_t> after, void (*kernel)(Types...),
                           std::type_identity_t<Types>... values) {
  void* arguments[] = {&values...};
  hipKernelNodeParams launch{.blockDim = 1, .func = (void*)kernel, .gridDim = 1, .kernelParams = arguments};
  hipGraphNode_t node;
  CHECK(hipGraphAddKernelNode(&node, graph, after.data(), after.size(), &launch));
  return node;
}

// Holds its stream up for so long that a node which does not wait for it runs first.
hipGraphNode_t slow_node(hipGraph_t graph, std::vector<hipGraphNode_t> after) {
  hipHostNodeParams pause{[](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(200)); }};
  hipGraphNode_t node;
  CHECK(hipGraphAddHostNode(&node, graph, after.data(), after.size(), &pause));
  return node;
}

hipGraphNode_t empty_node(hipGraph_t graph, std::vector<hipGraphNode_t> after) {
  hipGraphNode_t node;
  CHECK(hipGraphAddEmptyNode(&node, graph, after.data(), after.size()));
  return node;
}

hipGraph_t new_graph() {
  hipGraph_t graph;
  CHECK(hipGraphCreate(&graph, 0));
  return graph;
}

hipStream_t new_stream() {
  hipStream_t stream;
  CHECK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  return stream;
}

hipEvent_t new_event() {
  hipEvent_t event;
  CHECK(hipEventCreate(&event));
  return event;
}

hipGraphExec_t instantiate(hipGraph_t graph) {
  hipGraphExec_t ready;
  CHECK(hipGraphInstantiate(&ready, graph, nullptr, nullptr, 0));
  return ready;
}

void run(hipGraphExec_t ready) {
  hipStream_t stream = new_stream();
  CHECK(hipGraphLaunch(ready, stream));
  CHECK(hipStreamSynchronize(stream));
}

template <class Work>
hipGraph_t capture(hipStream_t stream, Work work) {
  hipGraph_t graph;
  CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  work();
  CHECK(hipStreamEndCapture(stream, &graph));
  return graph;
}

void wait_for(hipStream_t waiting, hipStream_t working, hipEvent_t event = new_event()) {
  CHECK(hipEventRecord(event, working));
  CHECK(hipStreamWaitEvent(waiting, event));
}

struct Counters : OnGpu<int> {
  Counters(size_t size) : OnGpu(std::vector<int>(size)) {}
  void must_be(const char* name, std::vector<int> right) {
    expect(name, count, [&, got = read()](size_t i) { return got[i] == right[i]; });
  }
};

// A small stack overflows as a large one would under a longer chain. The fork makes the launch walk the graph too.
void long_chain() {
  auto work = [](void*) -> void* {
    Counters sum(1);
    hipGraph_t graph = new_graph();
    hipGraphNode_t first = empty_node(graph, {}), last = first;
    for (int i = 0; i < 5000; i++) last = kernel_node(graph, {last}, add, sum.data, 1);
    kernel_node(graph, {first}, add, sum.data, 1);
    hipGraphExec_t ready = instantiate(graph);
    run(ready);
    CHECK(hipGraphExecDestroy(ready));
    CHECK(hipGraphDestroy(graph));
    sum.must_be("long chain", {5001});
    return nullptr;
  };
  pthread_attr_t small;
  pthread_t thread;
  CHECK(hipInit(0));
  CHECK(pthread_attr_init(&small));
  CHECK(pthread_attr_setstacksize(&small, 256 << 10));
  CHECK(pthread_create(&thread, &small, work, nullptr));
  CHECK(pthread_join(thread, nullptr));
}

// A value is handed into a child graph on a side stream, and out of it again.
void child_graph() {
  Counters values(4);
  hipGraph_t graph = new_graph(), child = new_graph();
  hipGraphNode_t take = kernel_node(child, {}, copy, values.data, values.data + 1);
  kernel_node(child, {slow_node(child, {take})}, copy, values.data + 1, values.data + 2);
  hipGraphNode_t first = empty_node(graph, {}), beside = empty_node(graph, {first}), inner;
  hipGraphNode_t set = kernel_node(graph, {slow_node(graph, {first})}, add, values.data, 7);
  CHECK(hipGraphAddChildGraphNode(&inner, graph, &set, 1, child));
  kernel_node(graph, {beside, inner}, copy, values.data + 2, values.data + 3);
  run(instantiate(graph));
  values.must_be("child graph", {7, 7, 7, 7});
}

void disabled_node() {
  Counters values(2);
  hipGraph_t graph = new_graph();
  hipGraphNode_t first = empty_node(graph, {}), beside = empty_node(graph, {first});
  hipGraphNode_t set = kernel_node(graph, {slow_node(graph, {first})}, add, values.data, 7);
  hipGraphNode_t off = kernel_node(graph, {set}, add, values.data, 100);
  kernel_node(graph, {beside, off}, copy, values.data, values.data + 1);
  hipGraphExec_t ready = instantiate(graph);
  CHECK(hipGraphNodeSetEnabled(ready, off, 0));
  run(ready);
  values.must_be("disabled node", {7, 7});
}

// The sixth successor shares a stream with the second, which also waits for a node that is launched later.
void wide_fork() {
  Counters values(2);
  hipGraph_t graph = new_graph();
  hipGraphNode_t set = kernel_node(graph, {slow_node(graph, {})}, add, values.data, 7), late = empty_node(graph, {});
  empty_node(graph, {set});
  for (int i = 0; i < 4; i++) empty_node(graph, {set, late});
  kernel_node(graph, {set}, copy, values.data, values.data + 1);
  run(instantiate(graph));
  values.must_be("wide fork", {7, 7});
}

void streams_in_a_circle() {
  Counters sum(1);
  hipStream_t origin = new_stream(), a = new_stream(), b = new_stream();
  run(instantiate(capture(origin, [&] {
    hipStream_t previous = origin;
    for (hipStream_t next : {a, b, a, origin}) {
      add<<<1, 1, 0, previous>>>(sum.data, 1);
      wait_for(next, previous);
      previous = next;
    }
  })));
  sum.must_be("streams in a circle", {4});
}

void event_in_two_captures() {
  Counters sum(1);
  hipStream_t origin = new_stream(), side = new_stream();
  hipEvent_t event = new_event();
  for (int i = 0; i < 2; i++) {
    run(instantiate(capture(origin, [&] {
      wait_for(side, origin, event);
      add<<<1, 1, 0, side>>>(sum.data, 1);
      wait_for(origin, side, event);
    })));
  }
  sum.must_be("event in two captures", {2});
}

void external_event() {
  Counters sum(1);
  hipStream_t stream = new_stream();
  hipEvent_t event = new_event();
  CHECK(hipEventRecord(event, new_stream()));
  run(instantiate(capture(stream, [&] {
    add<<<1, 1, 0, stream>>>(sum.data, 1);
    CHECK(hipStreamWaitEvent(stream, event, hipEventWaitExternal));
    add<<<1, 1, 0, stream>>>(sum.data, 2);
  })));
  sum.must_be("external event", {3});
}

void failed_captures() {
  Counters sum(1);
  hipStream_t origin = new_stream(), side = new_stream();
  for (hipError_t failure : {hipErrorStreamCaptureInvalidated, hipErrorStreamCaptureUnjoined}) {
    hipEvent_t event = new_event();
    hipGraph_t graph;
    CHECK(hipStreamBeginCapture(origin, hipStreamCaptureModeGlobal));
    wait_for(side, origin, event);
    add<<<1, 1, 0, side>>>(sum.data, 100);
    CHECK(hipStreamWaitEvent(hipStreamLegacy, event) != hipErrorStreamCaptureImplicit);
    if (failure == hipErrorStreamCaptureInvalidated) CHECK(hipStreamSynchronize(origin) == hipSuccess);
    CHECK(hipStreamEndCapture(origin, &graph) != failure || graph != nullptr);
    for (hipStream_t stream : {origin, side}) {
      add<<<1, 1, 0, stream>>>(sum.data, 1);
      CHECK(hipStreamSynchronize(stream));
    }
  }
  sum.must_be("failed captures", {4});
}

void copy_in_another_thread() {
  Counters sum(1);
  hipStream_t stream = new_stream();
  hipGraph_t graph;
  CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal));
  add<<<1, 1, 0, stream>>>(sum.data, 1);
  std::thread([&] { sum.read(); }).join();
  CHECK(hipStreamEndCapture(stream, &graph));
  run(instantiate(graph));
  sum.must_be("copy in another thread", {1});
}

void no_kernel() {
  hipStream_t stream = new_stream();
  hipError_t got;
  static const char not_a_kernel[256] = {};
  capture(stream, [&] { got = hipLaunchKernel(not_a_kernel, 1, 1, nullptr, 0, stream); });
  expect("no kernel", 1, [&](size_t) { return got == hipErrorInvalidDeviceFunction; });
}

// Needs -fno-offload-uniform-block.
void short_last_workgroup() {
  Counters sums(2);
  hipStream_t stream = new_stream();
  hipFunction_t function;
  CHECK(hipGetFuncBySymbol(&function, (void*)add));
  run(instantiate(capture(stream, [&] {
    int one = 1, *sum = sums.data;
    void* arguments[] = {&sum, &one};
    CHECK(hipExtModuleLaunchKernel(function, 100, 3, 1, 64, 2, 1, 0, stream, arguments, nullptr));
    sum++;
    CHECK(hipExtModuleLaunchKernel(function, 10, 1, 1, 64, 1, 1, 0, stream, arguments, nullptr));
  })));
  sums.must_be("short last workgroup", {300, 10});
}

void updated_memset() {
  Counters values(6);
  hipGraph_t graph = new_graph();
  hipGraphNode_t node;
  hipMemsetParams rows{.dst = values.data, .elementSize = 4, .height = 2, .pitch = 12, .value = 1, .width = 2};
  CHECK(hipGraphAddMemsetNode(&node, graph, nullptr, 0, &rows));
  rows.value = 5;
  CHECK(hipGraphMemsetNodeSetParams(node, &rows));
  run(instantiate(graph));
  values.must_be("updated memset", {5, 5, 0, 5, 5, 0});
}

int main(int, char** arguments) {
  return run_cases(arguments[1],
                   {CASE(long_chain), CASE(child_graph), CASE(disabled_node), CASE(wide_fork),
                    CASE(streams_in_a_circle), CASE(event_in_two_captures), CASE(external_event), CASE(failed_captures),
                    CASE(copy_in_another_thread), CASE(no_kernel), CASE(short_last_workgroup), CASE(updated_memset)});
}
