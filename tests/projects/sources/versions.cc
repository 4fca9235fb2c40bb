#include <cudnn.h>
#include <nccl.h>

static int nccl;
bool have_versions = cudnnGetVersion() && ncclGetVersion(&nccl) == ncclSuccess;
