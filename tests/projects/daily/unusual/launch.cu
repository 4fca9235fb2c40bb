__global__ void from_archive() {}

void launch() { from_archive<<<1, 1>>>(); }
