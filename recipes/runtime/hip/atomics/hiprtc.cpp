// Compiles standard input to standard output with hipRTC. The arguments are its options.
#include <hip/hiprtc.h>

#include <iostream>
#include <string>

int main(int count, const char** arguments) {
  std::string source, code;
  std::getline(std::cin, source, '\0');
  hiprtcProgram program;
  size_t size;
  if (hiprtcCreateProgram(&program, source.c_str(), "input.hip", 0, nullptr, nullptr)) return 1;
  if (hiprtcCompileProgram(program, count - 1, arguments + 1) || hiprtcGetCodeSize(program, &size)) return 1;
  code.resize(size);
  if (hiprtcGetCode(program, code.data())) return 1;
  std::cout << code;
}
