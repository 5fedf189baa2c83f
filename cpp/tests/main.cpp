// Runs the program's tests, or those whose names contain the first argument.
#include <cstdio>
#include <exception>
#include <string_view>

#include "check.hpp"

int main(int argc, char** argv) {
  int passed = 0, failed = 0;
  for (const auto& [name, body] : check::tests) {
    if (argc > 1 && std::string_view(name).find(argv[1]) == std::string_view::npos) continue;
    try {
      body();
      ++passed;
      continue;
    } catch (const check::Failure& failure) {
      std::printf("FAILED %s, %s\n", name, failure.message.c_str());
    } catch (const std::exception& error) {
      std::printf("FAILED %s, which threw: %s\n", name, error.what());
    }
    ++failed;
  }
  std::printf("%d passed, %d failed\n", passed, failed);
  return failed > 0 || passed == 0;
}
