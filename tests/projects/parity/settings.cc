#include <outside.h>

#include <string>

static_assert(__cplusplus > 201703, "BAZEL_CXXOPTS asks for C++20");

int main(int count, char**) { return std::string(100, 'a').size() + count == 101 ? OUTSIDE : 1; }
