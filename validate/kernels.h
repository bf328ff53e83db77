// The kernels that are timed, and the gate that holds a stream while launches queue up. Each call is one launch.
#pragma once

#include <cstdint>

#include "runtime.h"
#include "values.h"

namespace ringcast::measure {

inline constexpr int kMostOperands = 4;
inline constexpr int kMostReductionGroups = 4096;

// Output j is the sum of the inputs, plus j + 1.
struct Operands {
  const void* input[kMostOperands];
  void* output[kMostOperands];
  int inputs;
  int outputs;
};

// Zeroed once, before the first launch.
struct ReductionScratch {
  double partial[kMostReductionGroups];
  unsigned finished;
};

// CLBlast's PADTRA_PAD, PADTRA_TILE and PADTRA_WPT.
struct TransposeTuning {
  int pad;
  int tile;
  int wpt;

  std::int64_t edge() const { return static_cast<std::int64_t>(tile) * wpt; }
  std::int64_t lds_bytes(int element_size) const { return element_size * edge() * (edge() + pad); }
};

// Host memory that the host and a running kernel both see.
struct Signals {
  volatile unsigned gate;
  volatile unsigned stop_copying;
  volatile unsigned copying;
};

inline constexpr std::int64_t kPersistentChunk = 4 << 20;

void launch_copy(const void* source, void* destination, std::int64_t bytes, hipStream_t stream);
void launch_elementwise(Type type, const Operands& operands, std::int64_t count, hipStream_t stream);
void launch_reduction(Type type, const void* input, std::int64_t count, double* sum, ReductionScratch* scratch,
                      int compute_units, hipStream_t stream);
// A row-major `rows` x `columns` matrix becomes a `columns` x `rows` one.
void launch_padtranspose(int element_size, const TransposeTuning& tuning, const void* source, void* destination,
                         std::int64_t rows, std::int64_t columns, hipStream_t stream);

// A few work-groups copy `chunks` chunks round and round, as a collective's channels would, until told to stop.
void launch_persistent_copy(int workgroups, const void* source, void* destination, int chunks, Signals* signals,
                            unsigned long long* chunks_copied, hipStream_t stream);

// Ends once signals->gate reaches `ticket`, or after a fraction of a second.
void launch_gate(Signals* signals, unsigned ticket, hipStream_t stream);

}  // namespace ringcast::measure
