#include "answer.h"

extern "C" __global__ void fill(int* result) { *result = kAnswer; }
