#include <cstdio>

int main() { std::printf("%ld\n", __cplusplus / 100); }
