// A minimal test harness. Each <topic>_test.cpp is one program, and main.cpp runs its tests.
//
//   TEST(fits_a_line) {
//     CHECK(fit.size() == 2);
//     CHECK_NEAR(fit[1], 0.5, 1e-12);
//     CHECK_THROWS(std::invalid_argument, fit_line({}));
//   }
#pragma once

#include <cmath>
#include <sstream>
#include <string>
#include <vector>

namespace check {

struct Test {
  const char* name;
  void (*body)();
};

/// Not a std::exception, so that neither CHECK_THROWS nor the code under test swallows it.
struct Failure {
  std::string message;
};

inline std::vector<Test> tests;

inline void require(bool holds, const std::string& what, int line) {
  if (!holds) throw Failure{"line " + std::to_string(line) + ": " + what};
}

inline void require_near(double actual, double expected, double tolerance, const char* what,
                         int line) {
  if (std::abs(actual - expected) <= tolerance) return;  // NaN is near nothing
  std::ostringstream text;
  text.precision(17);
  text << what << " is " << actual << ", not " << expected << " +- " << tolerance;
  require(false, text.str(), line);
}

template <class Error, class Call>
bool throws(Call&& call) {
  try {
    call();
  } catch (const Error&) {
    return true;
  }
  return false;
}

}  // namespace check

#define TEST(name)                                                                                 \
  static void name();                                                                              \
  [[maybe_unused]] static const bool name##_added = (check::tests.push_back({#name, name}), true); \
  static void name()

#define CHECK(...) check::require(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __LINE__)

#define CHECK_NEAR(actual, expected, tolerance) \
  check::require_near(actual, expected, tolerance, #actual, __LINE__)

#define CHECK_THROWS(Error, ...)                                     \
  check::require(check::throws<Error>([&] { (void)(__VA_ARGS__); }), \
                 #__VA_ARGS__ " did not throw " #Error, __LINE__)
