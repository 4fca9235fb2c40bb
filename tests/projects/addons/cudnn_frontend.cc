#include <cudnn_frontend.h>

#include <cstdio>

int main() {
  cudnn_frontend::graph::Graph graph;
  std::printf("version %zu\n", cudnn_frontend::detail::get_backend_version());
}
