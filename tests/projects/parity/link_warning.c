#include <stdio.h>

int main(void) {
  char name[L_tmpnam];
  return tmpnam(name) == NULL;
}
