// The element types, and the random inputs. An input is a hash of its position, so a check can work out what any rank
// sent without being told.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#if defined(__HIP__) || defined(__CUDACC__)
#define HOST_AND_DEVICE __attribute__((host)) __attribute__((device))
#else
#define HOST_AND_DEVICE
#endif

namespace ringcast::measure {

enum class Type { fp64, fp32, tf32, fp16, bf16, fp8, int8, int32, int64, complex64, complex128 };

inline Type type_named(const std::string& name) {
  static const std::map<std::string, Type> types{{"fp64", Type::fp64},
                                                 {"fp32", Type::fp32},
                                                 {"tf32", Type::tf32},
                                                 {"fp16", Type::fp16},
                                                 {"bf16", Type::bf16},
                                                 {"fp8", Type::fp8},
                                                 {"int8", Type::int8},
                                                 {"int32", Type::int32},
                                                 {"int64", Type::int64},
                                                 {"complex64", Type::complex64},
                                                 {"complex128", Type::complex128}};
  return types.at(name);
}

inline int size_of(Type type) {
  constexpr int sizes[]{8, 4, 4, 2, 2, 1, 1, 4, 8, 8, 16};
  return sizes[static_cast<int>(type)];
}

// The finaliser of SplitMix64.
HOST_AND_DEVICE inline std::uint64_t random_bits(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t x = (index + 1) * 0x9E3779B97F4A7C15 + seed * 0xD1B54A32D192ED03;
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

enum class Collective {
  all_reduce,
  all_gather,
  reduce_scatter,
  alltoall,
  broadcast,
  reduce,
  gather,
  scatter,
  sendrecv
};

// One rank's part in a collective. `count` is the library's count argument: a rank's share where the buffer is divided
// among ranks, and otherwise the whole buffer.
struct Part {
  Collective kind;
  int rank;
  int ranks;
  int root;
  std::int64_t count;
};

// In a sum, every n-th rank adds to an element and the rest send zero. Eight terms of at most 15 are exact in every
// type and in any order, however many ranks there are.
HOST_AND_DEVICE inline int adding_stride(const Part& part) {
  const bool sums =
      part.kind == Collective::all_reduce || part.kind == Collective::reduce_scatter || part.kind == Collective::reduce;
  return sums ? (part.ranks + 7) / 8 : 1;
}

HOST_AND_DEVICE inline int sent_value(const Part& part, int sender, std::int64_t index) {
  const int stride = adding_stride(part);
  return sender % stride == index % stride ? 1 + static_cast<int>(random_bits(sender, index) % 15) : 0;
}

HOST_AND_DEVICE inline int summed_value(const Part& part, std::int64_t index) {
  const int stride = adding_stride(part);
  int sum = 0;
  for (int sender = index % stride; sender < part.ranks; sender += stride) sum += sent_value(part, sender, index);
  return sum;
}

HOST_AND_DEVICE inline int received_value(const Part& part, std::int64_t index) {
  const int peer = static_cast<int>(index / part.count);
  const std::int64_t own_share = part.rank * part.count;
  switch (part.kind) {
    case Collective::all_reduce:
    case Collective::reduce:
      return summed_value(part, index);
    case Collective::reduce_scatter:
      return summed_value(part, own_share + index);
    case Collective::all_gather:
    case Collective::gather:
      return sent_value(part, peer, index % part.count);
    case Collective::alltoall:
      return sent_value(part, peer, own_share + index % part.count);
    case Collective::broadcast:
      return sent_value(part, part.root, index);
    case Collective::scatter:
      return sent_value(part, part.root, own_share + index);
    case Collective::sendrecv:
      return sent_value(part, (part.rank + part.ranks - 1) % part.ranks, index);
  }
  return 0;
}

}  // namespace ringcast::measure
