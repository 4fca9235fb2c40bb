#include <stdlib.h>

int main(int count, char** arguments) {
  volatile char* bytes = malloc(1);
  char beyond = bytes[count];
  free((void*)bytes);
  return beyond & 0;
}
