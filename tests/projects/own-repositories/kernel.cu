__global__ void Fill(int* values) { values[threadIdx.x] = 1; }
