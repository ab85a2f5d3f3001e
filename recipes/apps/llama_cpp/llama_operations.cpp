// Runs a selection of llama.cpp's test-backend-ops, which compares the GPU with the CPU.
//
// The cases that the GPU supports are grouped by their operation and their tensors' types. A group gives up to `COUNT`
// cases, evenly spread over those that need at most `WORK` elements and multiplications. Where none of an operation's
// runs, the smallest that does is added.
#define main run_every_case
#include "test-backend-ops.cpp"
#undef main

#include <map>

namespace {

constexpr size_t COUNT = 3;
constexpr double WORK = 5e6;

struct Case {
  test_case* test;
  std::string operation, types;
  double work;
  bool is_supported;
};

double work_of(const ggml_tensor* tensor) {
  double elements = ggml_nelements(tensor);
  switch (tensor->op) {
    case GGML_OP_MUL_MAT:
    case GGML_OP_MUL_MAT_ID: return elements * tensor->src[0]->ne[0];
    case GGML_OP_FLASH_ATTN_EXT: return elements * tensor->src[1]->ne[1] * 2;
    default: return elements;
  }
}

Case describe(test_case* test, ggml_backend_t gpu) {
  ggml_init_params sizes = {ggml_tensor_overhead() * 1024 + ggml_graph_overhead(), nullptr, /*no_alloc=*/true};
  ggml_context_ptr context(ggml_init(sizes)), weights(test->use_weight_context() ? ggml_init(sizes) : nullptr);
  test->mode = MODE_SUPPORT;
  test->gf = ggml_new_graph(context.get());
  ggml_tensor* result = test->build_graph(context.get(), weights.get());
  Case found = {test, test->op_desc(result), "", double(test->op_flops(result)) / 2, true};
  std::set<std::string> types;
  for (ggml_context* each : {context.get(), weights.get()})
    for (auto* tensor = each ? ggml_get_first_tensor(each) : nullptr; tensor;
         tensor = ggml_get_next_tensor(each, tensor)) {
      found.work += work_of(tensor);
      found.is_supported &= ggml_backend_supports_op(gpu, tensor);
      types.insert(ggml_type_name(tensor->type));
    }
  for (const auto& type : types) found.types += type + " ";
  return found;
}

std::vector<Case> select(const std::vector<Case>& of_one_operation) {
  std::map<std::string, std::vector<Case>> groups;
  for (const Case& each : of_one_operation)
    if (each.work <= WORK) groups[each.types].push_back(each);
  std::vector<Case> chosen;
  for (auto& [types, group] : groups)
    for (size_t i = 0, count = std::min(COUNT, group.size()); i < count; i++)
      chosen.push_back(group[(2 * i + 1) * group.size() / (2 * count)]);
  return chosen;
}

}  // namespace

int main() {
  ggml_backend_load_all();
  ggml_backend_ptr gpu(ggml_backend_init_by_name("ROCm0", nullptr)), cpu(ggml_backend_init_by_name("CPU", nullptr));
  GGML_ASSERT(gpu && cpu);
  auto* registry = ggml_backend_dev_backend_reg(ggml_backend_get_device(cpu.get()));
  auto* use_reference = ggml_backend_reg_get_proc_address(registry, "ggml_backend_cpu_set_use_ref");
  reinterpret_cast<void (*)(ggml_backend_t, bool)>(use_reference)(cpu.get(), true);

  auto tests = make_test_cases_eval();
  std::map<std::string, std::vector<Case>> operations;
  for (auto& test : tests)
    if (Case each = describe(test.get(), gpu.get()); each.is_supported) operations[each.operation].push_back(each);

  auto output = create_printer(CONSOLE);
  int passed = 0, failed = 0;
  auto run = [&](const Case& each) {
    test_status_t status = each.test->eval(gpu.get(), cpu.get(), nullptr, output.get());
    passed += status == test_status_t::OK, failed += status == test_status_t::FAIL;
  };
  for (auto& [name, cases] : operations) {
    int before = passed + failed;
    std::ranges::for_each(select(cases), run);
    std::ranges::stable_sort(cases, {}, &Case::work);
    for (const Case& each : cases)
      if (passed + failed == before) run(each);
    if (passed + failed == before) std::printf("error: no case of %s ran\n", name.c_str()), failed++;
  }
  std::printf("%d passed and %d failed, of %zu cases, in %zu operations\n", passed, failed, tests.size(),
              operations.size());
  return failed || !passed;
}
