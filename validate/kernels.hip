// Streaming kernels move 16 bytes a thread, the widest access on both vendors' GPUs. The few elements left over go to
// a work-group of their own, so that nothing waits for memory twice.
#include <algorithm>
#include <type_traits>

#include "device_math.h"
#include "kernels.h"

namespace ringcast::measure {
namespace {

constexpr int kPackBytes = 16;
constexpr int kPersistentThreads = 512;

template <class T>
struct alignas(kPackBytes) Pack {
  static constexpr int kSize = kPackBytes / sizeof(T);
  T item[kSize];
};

template <class T>
using Arithmetic = std::conditional_t<std::is_same_v<T, double>, double, float>;

// Through a vector type, or the compiler splits the access.
template <class T>
__device__ Pack<T> load_pack(const void* base, std::int64_t index) {
  const uint4 bits = static_cast<const uint4*>(base)[index];
  Pack<T> pack;
  __builtin_memcpy(static_cast<void*>(&pack), &bits, kPackBytes);
  return pack;
}

template <class T>
__device__ void store_pack(void* base, std::int64_t index, const Pack<T>& pack) {
  uint4 bits;
  __builtin_memcpy(static_cast<void*>(&bits), &pack, kPackBytes);
  static_cast<uint4*>(base)[index] = bits;
}

// The element that this thread takes from those after the last whole pack, or `count` if none.
__device__ std::int64_t left_over_element(std::int64_t count, int pack_size) {
  const std::int64_t element = count - count % pack_size + threadIdx.x;
  return blockIdx.x == gridDim.x - 1 && element < count ? element : count;
}

__global__ void __launch_bounds__(kGroupSize) copy(const void* source, void* destination, std::int64_t bytes) {
  const std::int64_t i = thread_index();
  const std::int64_t packs = bytes / kPackBytes;
  if (i < packs) static_cast<uint4*>(destination)[i] = static_cast<const uint4*>(source)[i];
  const std::int64_t left_over = left_over_element(bytes, kPackBytes);
  if (left_over < bytes) static_cast<char*>(destination)[left_over] = static_cast<const char*>(source)[left_over];
}

template <class T, int Inputs>
__global__ void __launch_bounds__(kGroupSize) elementwise(Operands operands, std::int64_t count) {
  constexpr int kSize = Pack<T>::kSize;
  const std::int64_t i = thread_index();
  const std::int64_t packs = count / kSize;
  if (i < packs) {
    Arithmetic<T> sum[kSize] = {};
#pragma unroll
    for (int in = 0; in < Inputs; ++in) {
      const Pack<T> pack = load_pack<T>(operands.input[in], i);
      for (int e = 0; e < kSize; ++e) sum[e] += static_cast<Arithmetic<T>>(pack.item[e]);
    }
#pragma unroll
    for (int out = 0; out < kMostOperands; ++out) {
      Pack<T> pack;
      for (int e = 0; e < kSize; ++e) pack.item[e] = T(sum[e] + (out + 1));
      if (out < operands.outputs) store_pack(operands.output[out], i, pack);
    }
  }
  const std::int64_t left_over = left_over_element(count, kSize);
  if (left_over >= count) return;
  Arithmetic<T> sum = 0;
#pragma unroll
  for (int in = 0; in < Inputs; ++in) {
    sum += static_cast<Arithmetic<T>>(static_cast<const T*>(operands.input[in])[left_over]);
  }
#pragma unroll
  for (int out = 0; out < kMostOperands; ++out) {
    if (out < operands.outputs) static_cast<T*>(operands.output[out])[left_over] = T(sum + (out + 1));
  }
}

// Each work-group sums a share, and the last one to finish sums the shares.
template <class T>
__global__ void __launch_bounds__(kGroupSize)
    reduction(const void* input, std::int64_t count, double* result, ReductionScratch* scratch) {
  constexpr int kSize = Pack<T>::kSize;
  constexpr int kInFlight = 4;
  const std::int64_t packs = count / kSize;
  const std::int64_t left_over = left_over_element(count, kSize);
  const T spare = left_over < count ? static_cast<const T*>(input)[left_over] : T(0.0F);
  Arithmetic<T> sum = 0;
  for (std::int64_t first = thread_index(); first < packs; first += kInFlight * thread_count()) {
    Pack<T> loaded[kInFlight] = {};
#pragma unroll
    for (int j = 0; j < kInFlight; ++j) {
      if (const std::int64_t i = first + j * thread_count(); i < packs) loaded[j] = load_pack<T>(input, i);
    }
#pragma unroll
    for (const Pack<T>& pack : loaded) {
      for (int e = 0; e < kSize; ++e) sum += static_cast<Arithmetic<T>>(pack.item[e]);
    }
  }
  sum += static_cast<Arithmetic<T>>(spare);
  sum = group_sum(sum);

  __shared__ bool last;
  volatile double* partial = scratch->partial;
  if (threadIdx.x == 0) {
    partial[blockIdx.x] = sum;
    __threadfence();
    last = atomicAdd(&scratch->finished, 1U) == gridDim.x - 1;
  }
  __syncthreads();
  if (!last) return;
  __threadfence();
  double total = 0;
  for (unsigned group = threadIdx.x; group < gridDim.x; group += kGroupSize) total += partial[group];
  total = group_sum(total);
  if (threadIdx.x == 0) {
    *result = total;
    scratch->finished = 0;
  }
}

// A work-group of TILE x TILE threads reads a square of edge TILE * WPT along the source's rows into LDS, and writes it
// along the destination's rows. PAD lengthens each row of the square, so that a column falls in different banks.
template <class T, int Wpt>
__global__ void __launch_bounds__(Wpt == 16 ? 256 : 1024)  // no LDS holds a larger square; the bound frees registers
    padtranspose(const T* __restrict__ source, T* __restrict__ destination, std::int64_t rows, std::int64_t columns,
                 int pad, unsigned squares_down) {
  extern __shared__ uint4 lds[];
  T* square = reinterpret_cast<T*>(lds);
  const int tile = blockDim.x;
  const int pitch = tile * Wpt + pad;
  const std::int64_t first_row = static_cast<std::int64_t>(blockIdx.x % squares_down) * tile * Wpt;
  const std::int64_t first_column = static_cast<std::int64_t>(blockIdx.x / squares_down) * tile * Wpt;
  const int rows_here = rows - first_row < tile * Wpt ? rows - first_row : tile * Wpt;
  const int columns_here = columns - first_column < tile * Wpt ? columns - first_column : tile * Wpt;
  source += first_row * columns + first_column;
  destination += first_column * rows + first_row;

#pragma unroll
  for (int work = 0; work < Wpt * Wpt; ++work) {
    const int row = work / Wpt * tile + threadIdx.y;
    const int column = work % Wpt * tile + threadIdx.x;
    T value{};
    if (row < rows_here && column < columns_here) value = source[row * columns + column];
    square[row * pitch + column] = value;
  }
  __syncthreads();
#pragma unroll
  for (int work = 0; work < Wpt * Wpt; ++work) {
    const int column = work / Wpt * tile + threadIdx.y;
    const int row = work % Wpt * tile + threadIdx.x;
    if (row < rows_here && column < columns_here) destination[column * rows + row] = square[row * pitch + column];
  }
}

__global__ void __launch_bounds__(kPersistentThreads)
    persistent_copy(const uint4* source, uint4* destination, int chunks, Signals* signals,
                    unsigned long long* chunks_copied) {
  constexpr int kInFlight = 8;
  constexpr int kChunkPacks = kPersistentChunk / kPackBytes;
  constexpr unsigned kMostRounds = 1 << 18;  // ends by itself, should the host never say stop
  __shared__ bool stop;
  if (threadIdx.x == 0) signals->copying = 1;
  for (unsigned round = 0; round < kMostRounds; ++round) {
    const std::int64_t first = (static_cast<std::int64_t>(round) * gridDim.x + blockIdx.x) % chunks * kChunkPacks;
    for (int i = threadIdx.x; i < kChunkPacks; i += kInFlight * kPersistentThreads) {
      uint4 packs[kInFlight];
      for (int j = 0; j < kInFlight; ++j) packs[j] = source[first + i + j * kPersistentThreads];
      for (int j = 0; j < kInFlight; ++j) destination[first + i + j * kPersistentThreads] = packs[j];
    }
    __syncthreads();
    if (threadIdx.x == 0) {
      atomicAdd(chunks_copied, 1ULL);
      stop = signals->stop_copying != 0;
    }
    __syncthreads();
    if (stop) return;
  }
}

// Bounded, since a library call that waits for the stream would otherwise never return.
__global__ void gate(Signals* signals, unsigned ticket) {
  constexpr int kMostPolls = 100'000;
  int polls = 0;
  while (polls < kMostPolls && signals->gate < ticket) ++polls;
}

// Calls `launch` with a null pointer to the type's device form.
template <class Launch>
void with_float_type(Type type, const Launch& launch) {
  if (type == Type::fp64) return launch(static_cast<double*>(nullptr));
  if (type == Type::fp32 || type == Type::tf32) return launch(static_cast<float*>(nullptr));
  if (type == Type::fp16) return launch(static_cast<Half*>(nullptr));
  if (type == Type::bf16) return launch(static_cast<BrainFloat*>(nullptr));
  skip("this kernel takes fp64 fp32 fp16 or bf16");
}

template <class T>
void launch_padtranspose_of(const TransposeTuning& tuning, const void* source, void* destination, std::int64_t rows,
                            std::int64_t columns, hipStream_t stream) {
  const auto kernel = tuning.wpt == 1    ? padtranspose<T, 1>
                      : tuning.wpt == 2  ? padtranspose<T, 2>
                      : tuning.wpt == 4  ? padtranspose<T, 4>
                      : tuning.wpt == 8  ? padtranspose<T, 8>
                      : tuning.wpt == 16 ? padtranspose<T, 16>
                                         : nullptr;
  if (kernel == nullptr) skip("wpt must be a power of two up to 16");
  const unsigned squares_down = groups_for(rows, tuning.edge());
  const std::int64_t groups = static_cast<std::int64_t>(squares_down) * groups_for(columns, tuning.edge());
  if (groups * tuning.tile > INT32_MAX) skip("too many work-groups for one launch");
  kernel<<<static_cast<unsigned>(groups), dim3(tuning.tile, tuning.tile), tuning.lds_bytes(sizeof(T)), stream>>>(
      static_cast<const T*>(source), static_cast<T*>(destination), rows, columns, tuning.pad, squares_down);
}

// HIP counts a launch's threads in 32 bits.
unsigned groups_for_packs(std::int64_t bytes) {
  if (bytes / kPackBytes > UINT32_MAX - 2 * kGroupSize) skip("too many threads for one launch");
  return groups_for(bytes / kPackBytes) + (bytes % kPackBytes == 0 ? 0 : 1);
}

}  // namespace

void launch_copy(const void* source, void* destination, std::int64_t bytes, hipStream_t stream) {
  copy<<<groups_for_packs(bytes), kGroupSize, 0, stream>>>(source, destination, bytes);
  CHECKED(hipGetLastError());
}

void launch_elementwise(Type type, const Operands& operands, std::int64_t count, hipStream_t stream) {
  with_float_type(type, [&](auto* tag) {
    using T = std::remove_pointer_t<decltype(tag)>;
    using Kernel = void (*)(Operands, std::int64_t);
    const Kernel kernels[kMostOperands + 1]{elementwise<T, 0>, elementwise<T, 1>, elementwise<T, 2>, elementwise<T, 3>,
                                            elementwise<T, 4>};
    kernels[operands.inputs]<<<groups_for_packs(count * sizeof(T)), kGroupSize, 0, stream>>>(operands, count);
  });
  CHECKED(hipGetLastError());
}

void launch_reduction(Type type, const void* input, std::int64_t count, double* sum, ReductionScratch* scratch,
                      int compute_units, hipStream_t stream) {
  const unsigned most = std::min(4 * compute_units, kMostReductionGroups);
  const unsigned groups = std::min(groups_for(count * size_of(type) / kPackBytes), most);
  with_float_type(type, [&](auto* tag) {
    reduction<std::remove_pointer_t<decltype(tag)>><<<groups, kGroupSize, 0, stream>>>(input, count, sum, scratch);
  });
  CHECKED(hipGetLastError());
}

void launch_padtranspose(int element_size, const TransposeTuning& tuning, const void* source, void* destination,
                         std::int64_t rows, std::int64_t columns, hipStream_t stream) {
  const auto launch = element_size == 2    ? launch_padtranspose_of<std::uint16_t>
                      : element_size == 4  ? launch_padtranspose_of<std::uint32_t>
                      : element_size == 8  ? launch_padtranspose_of<std::uint64_t>
                      : element_size == 16 ? launch_padtranspose_of<uint4>
                                           : nullptr;
  if (launch == nullptr) skip("padtranspose takes elements of 2 to 16 bytes");
  launch(tuning, source, destination, rows, columns, stream);
  CHECKED(hipGetLastError());
}

void launch_persistent_copy(int workgroups, const void* source, void* destination, int chunks, Signals* signals,
                            unsigned long long* chunks_copied, hipStream_t stream) {
  persistent_copy<<<workgroups, kPersistentThreads, 0, stream>>>(
      static_cast<const uint4*>(source), static_cast<uint4*>(destination), chunks, signals, chunks_copied);
  CHECKED(hipGetLastError());
}

void launch_gate(Signals* signals, unsigned ticket, hipStream_t stream) {
  gate<<<1, 1, 0, stream>>>(signals, ticket);
  CHECKED(hipGetLastError());
}

}  // namespace ringcast::measure
