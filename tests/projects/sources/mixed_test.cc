#include "mixed.h"

#ifdef FROM_LOCAL_DEFINES
#error "a local define reached a dependent"
#endif

int main() { return Answer() == 40 + FROM_DEFINES ? 0 : 1; }
