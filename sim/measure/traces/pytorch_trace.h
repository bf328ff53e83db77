// What a replay needs from one rank's PyTorch profiler trace (Kineto's JSON), from ROCm or CUDA.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/core/kernel.h"

namespace ringcast {

// What the trace says of a collective. Any of it may be missing.
struct TracedCall {
  std::string name;  // PyTorch's, such as allreduce or _allgather_base
  std::optional<Bytes> input;
  DataType type = DataType::fp32;
  std::string group;
  std::vector<int> members;
  std::vector<Bytes> splits;      // what an all-to-all sends to each member
  std::optional<int> peer;        // of a send or a receive, within the group
  bool by_other_library = false;  // such as a fused dispatch, of which only the kernel's name is known
};

// A call into the GPU's runtime.
struct HostCall {
  enum class Kind { launch, stream_wait, synchronise };
  Kind kind = Kind::launch;
  int thread = 0;
  Duration start, end;
};

// A kernel, a copy or a fill.
struct DeviceEvent {
  int name = 0;
  int stream = 0;
  Duration start, end;
  bool is_kernel = true;
  std::optional<int> launch;  // among the host's calls
  std::optional<int> call;    // if it communicates
  std::optional<int> gemm;    // if its operator's shapes were recorded
};

struct PytorchTrace {
  std::string file;
  std::optional<int> rank, world_size;
  std::string arch, product;  // of the GPU, if the trace says
  Duration origin;            // on the machine's clock; the other times count from it
  std::vector<std::string> names, streams;
  std::vector<DeviceEvent> events;  // by start
  std::vector<HostCall> host;
  std::vector<TracedCall> calls;
  std::vector<Gemm> gemms;
};

PytorchTrace parse_pytorch_trace(std::string_view text, const std::string& file, Warnings& warnings);

}  // namespace ringcast
