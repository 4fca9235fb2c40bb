#ifdef __CUDACC__
#error "this is host code"
#endif

int main() {}
