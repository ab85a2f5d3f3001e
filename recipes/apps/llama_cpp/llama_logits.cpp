// llama_logits MODEL BOUND [same]: continues a prompt on the CPU, and follows it with every layer on the GPU.
// At each step the logits' difference must stay within BOUND of their spread. With `same`, so must the token.
#include <llama.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <string>
#include <vector>

namespace {

// Long enough for the kernels that multiply whole matrices.
const std::string PROMPT =
    "<|im_start|>user\nWhat is the capital of France? Answer in one sentence.<|im_end|>\n<|im_start|>assistant\n";
constexpr int STEPS = 7;

class Model {
 public:
  Model(const char* path, const char* device) {
    ggml_backend_dev_t devices[] = {device ? ggml_backend_dev_by_name(device) : nullptr, nullptr};
    GGML_ASSERT(!device || devices[0]);
    llama_model_params placement = llama_model_default_params();
    placement.devices = devices, placement.n_gpu_layers = device ? -1 : 0;
    llama_model* model = llama_model_load_from_file(path, placement);
    GGML_ASSERT(model);
    vocabulary = llama_model_get_vocab(model);
    context_ = llama_init_from_model(model, llama_context_default_params());
  }

  std::vector<float> logits_after(std::vector<llama_token> tokens) {
    GGML_ASSERT(llama_decode(context_, llama_batch_get_one(tokens.data(), tokens.size())) == 0);
    float* logits = llama_get_logits_ith(context_, -1);
    return {logits, logits + llama_vocab_n_tokens(vocabulary)};
  }

  const llama_vocab* vocabulary;

 private:
  llama_context* context_;
};

llama_token best(const std::vector<float>& logits) { return std::ranges::max_element(logits) - logits.begin(); }

// The root of the mean squared difference, over the standard deviation.
double relative_error(const std::vector<float>& found, const std::vector<float>& expected) {
  double mean = std::accumulate(expected.begin(), expected.end(), 0.0) / expected.size(), error = 0, spread = 0;
  for (size_t i = 0; i < expected.size(); i++)
    error += std::pow(found[i] - expected[i], 2), spread += std::pow(expected[i] - mean, 2);
  return std::sqrt(error / spread);
}

}  // namespace

int main(int count, char** arguments) {
  llama_backend_init();
  Model cpu(arguments[1], nullptr), gpu(arguments[1], "ROCm0");
  std::vector<llama_token> tokens(PROMPT.size());
  tokens.resize(
      llama_tokenize(cpu.vocabulary, PROMPT.data(), PROMPT.size(), tokens.data(), tokens.size(), false, true));
  std::string answer;
  bool is_right = true;
  for (int step = 0; step < STEPS; step++) {
    auto expected = cpu.logits_after(tokens), found = gpu.logits_after(tokens);
    double error = relative_error(found, expected);
    const char* token = llama_vocab_get_text(cpu.vocabulary, best(expected));
    std::printf("CPU: %s, GPU: %s, error %.4f\n", token, llama_vocab_get_text(gpu.vocabulary, best(found)), error);
    is_right &= error <= std::stod(arguments[2]) && (count < 4 || best(found) == best(expected));
    tokens = {best(expected)}, answer += token;
  }
  return !is_right || answer.find("Paris") == std::string::npos;
}
