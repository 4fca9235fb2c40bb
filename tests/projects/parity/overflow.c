#include <limits.h>

int main(int count, char** arguments) {
  volatile int large = INT_MAX;
  large += count;
  return 0;
}
