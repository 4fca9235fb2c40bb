#include "check.cuh"
#include "diamond.cuh"

__global__ void top(int* result) { *result = left() + right() + foreign(); }

int main() { return check(top, 42); }
