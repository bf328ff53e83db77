// Prints what an all-reduce costs on two MI300X nodes, and what limits it.
#include <ringcast/predict.h>

#include <iostream>

int main() {
  const ringcast::SystemSpec system{.topology = "mi300x-8", .nodes = 2};
  for (const auto& each : ringcast::estimate_collective(system, {.kind = "all_reduce", .bytes = {1 << 20, 1 << 30}}))
    std::cout << each.bytes << " bytes: " << each.time_us << " us, limited by " << each.limit << "\n";
}
