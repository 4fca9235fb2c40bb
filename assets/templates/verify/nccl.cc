#include "third_party/nccl/nccl.h"

#include "check.h"

#define CHECK_NCCL(call) CHECK(call, ncclGetErrorString)

// One rank, so that one GPU is enough.
int main(int argc, char** argv) {
  Start(argc, argv);
  const float* input = OnDevice({1, 2, 3, 4});
  float* sum = OnDevice({0, 0, 0, 0});
  const int device = 0;

  ncclComm_t ranks;
  CHECK_NCCL(ncclCommInitAll(&ranks, 1, &device));
  CHECK_NCCL(ncclAllReduce(input, sum, kCount, ncclFloat, ncclSum, ranks, nullptr));
  Expect(sum, {1, 2, 3, 4});
  CHECK_NCCL(ncclCommDestroy(ranks));

  int version = 0;
  CHECK_NCCL(ncclGetVersion(&version));
  std::printf("right all-reduce from NCCL %d\n", version);
}
