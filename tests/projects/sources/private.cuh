#pragma once

__device__ inline int Twice(int value) { return 2 * value; }
