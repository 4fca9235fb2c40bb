__global__ void Kernel() { int unused; }
