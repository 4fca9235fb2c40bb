#include <string.h>

int main(void) { return strcmp(TEXT, "a b $x \"q\" * 5%") || strcmp(__DATE__, "redacted"); }
