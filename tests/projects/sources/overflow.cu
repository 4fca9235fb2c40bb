#include <climits>

__global__ void Kernel() {}

int main(int count, char**) {
  volatile int large = INT_MAX;
  large = large + count;
}
