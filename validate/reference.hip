#include <algorithm>
#include <cmath>

#include "buffers.h"
#include "device_math.h"
#include "reference.h"

namespace ringcast::measure {
namespace {

constexpr int kGemmSamples = 2048;

// E4M3. The FNUZ form has an exponent bias of 8 instead of 7.
__device__ double fp8_value(std::uint8_t bits, bool fnuz) {
  const int exponent = (bits >> 3) & 15;
  const int significand = exponent == 0 ? 2 * (bits & 7) : 8 + (bits & 7);
  return ((bits & 128) != 0 ? -1.0 : 1.0) * (significand << exponent) / (fnuz ? 2048 : 1024);
}

__device__ double load(Type type, const void* data, std::int64_t i, bool fnuz = false) {
  if (type == Type::fp64) return static_cast<const double*>(data)[i];
  if (type == Type::fp16) return static_cast<float>(static_cast<const Half*>(data)[i]);
  if (type == Type::bf16) return static_cast<float>(static_cast<const BrainFloat*>(data)[i]);
  if (type == Type::fp8) return fp8_value(static_cast<const std::uint8_t*>(data)[i], fnuz);
  if (type == Type::int8) return static_cast<const std::int8_t*>(data)[i];
  if (type == Type::int32) return static_cast<const std::int32_t*>(data)[i];
  if (type == Type::int64) return static_cast<double>(static_cast<const std::int64_t*>(data)[i]);
  return static_cast<const float*>(data)[i];
}

__device__ void store(Type type, void* data, std::int64_t i, double value) {
  if (type == Type::fp64) static_cast<double*>(data)[i] = value;
  if (type == Type::fp32 || type == Type::tf32) static_cast<float*>(data)[i] = static_cast<float>(value);
  if (type == Type::fp16) static_cast<Half*>(data)[i] = Half(static_cast<float>(value));
  if (type == Type::bf16) static_cast<BrainFloat*>(data)[i] = BrainFloat(static_cast<float>(value));
  if (type == Type::int8) static_cast<std::int8_t*>(data)[i] = static_cast<std::int8_t>(value);
  if (type == Type::int32) static_cast<std::int32_t*>(data)[i] = static_cast<std::int32_t>(value);
  if (type == Type::int64) static_cast<std::int64_t*>(data)[i] = static_cast<std::int64_t>(value);
}

// False for NaN, which is what an unwritten float holds.
__device__ bool within(double actual, double expected, double margin) {
  return actual >= expected - margin && actual <= expected + margin;
}

__device__ double magnitude(double x) { return x < 0 ? -x : x; }

__global__ void random_floats(Type type, void* data, std::int64_t count, std::uint64_t seed) {
  for (std::int64_t i = thread_index(); i < count; i += thread_count()) {
    store(type, data, i, static_cast<double>(static_cast<std::int64_t>(random_bits(seed, i))) * 0x1p-63);
  }
}

// An FP8 byte gets an exponent from 4 to 7, which leaves out both forms' NaNs.
__global__ void random_bytes(std::uint8_t* data, std::int64_t count, std::uint64_t seed, bool fp8) {
  for (std::int64_t i = thread_index(); i < count; i += thread_count()) {
    const auto bits = static_cast<std::uint8_t>(random_bits(seed, i));
    data[i] = fp8 ? (bits & 0x9F) | 0x20 : bits;
  }
}

__global__ void sent_values(Type type, Part part, void* data, std::int64_t count) {
  for (std::int64_t i = thread_index(); i < count; i += thread_count()) {
    store(type, data, i, sent_value(part, part.rank, i));
  }
}

// Each of these says whether element i is right.
struct EqualByte {
  const char* expected;
  const char* actual;

  __device__ bool operator()(std::int64_t i) const { return expected[i] == actual[i]; }
};

struct ElementwiseResult {
  Type type;
  Operands operands;
  double tolerance;

  __device__ bool operator()(std::int64_t i) const {
    double sum = 0;
    for (int in = 0; in < operands.inputs; ++in) sum += load(type, operands.input[in], i);
    for (int out = 0; out < operands.outputs; ++out) {
      const double expected = sum + out + 1;
      if (!within(load(type, operands.output[out], i), expected, tolerance * (magnitude(expected) + 1))) return false;
    }
    return true;
  }
};

struct TransposedElement {
  const std::uint16_t* source;
  const std::uint16_t* destination;
  std::int64_t rows;
  std::int64_t columns;
  int words;

  __device__ bool operator()(std::int64_t i) const {
    const std::int64_t from = i % rows * columns + i / rows;
    for (int word = 0; word < words; ++word) {
      if (destination[i * words + word] != source[from * words + word]) return false;
    }
    return true;
  }
};

struct WrittenElement {
  Type type;
  const void* data;

  __device__ bool operator()(std::int64_t i) const { return within(load(type, data, i), 0, 1e300); }
};

struct ReceivedElement {
  Type type;
  Part part;
  const void* data;

  __device__ bool operator()(std::int64_t i) const { return load(type, data, i) == received_value(part, i); }
};

template <class Right>
__global__ void count_wrong(Right right, std::int64_t count, unsigned long long* total) {
  unsigned long long found = 0;
  for (std::int64_t i = thread_index(); i < count; i += thread_count()) found += right(i) ? 0 : 1;
  if (found != 0) atomicAdd(total, found);
}

__global__ void partial_sums(Type type, const void* data, std::int64_t count, double* sums) {
  double sum = 0;
  for (std::int64_t i = thread_index(); i < count; i += thread_count()) sum += load(type, data, i);
  sum = group_sum(sum);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

// A work-group for each sample. Rounding errors grow with the result, and with the root of the squared products.
__global__ void sample_gemm(GemmShape shape, bool fnuz, Type result_type, const void* a, const void* b, const void* c,
                            double tolerance, unsigned long long* total) {
  const std::int64_t count = shape.batch * shape.m * shape.n;
  const std::int64_t i = blockIdx.x < 2 ? blockIdx.x * (count - 1) : random_bits(0, blockIdx.x) % count;
  const std::int64_t matrix = i / (shape.m * shape.n);
  const std::int64_t row = i / shape.n % shape.m;
  const std::int64_t column = i % shape.n;
  double sum = 0;
  double squares = 0;
  for (std::int64_t step = threadIdx.x; step < shape.k; step += kGroupSize) {
    const std::int64_t in_a = shape.trans_a ? step * shape.m + row : row * shape.k + step;
    const std::int64_t in_b = shape.trans_b ? column * shape.k + step : step * shape.n + column;
    const double product = load(shape.type, a, matrix * shape.m * shape.k + in_a, fnuz) *
                           load(shape.type, b, matrix * shape.k * shape.n + in_b, fnuz);
    sum += product;
    squares += product * product;
  }
  sum = group_sum(sum);
  squares = group_sum(squares);
  const double error = load(result_type, c, i) - sum;
  const bool right = error * error <= tolerance * tolerance * (sum * sum + squares + 1e-6);
  if (threadIdx.x == 0 && !right) atomicAdd(total, 1ULL);
}

unsigned looping_groups(std::int64_t count) { return groups_for(std::min<std::int64_t>(count, 4096 * kGroupSize)); }

// `launch` takes a zeroed counter of wrong elements.
template <class Launch>
void expect_none_wrong(std::int64_t count, const char* what, hipStream_t stream, const Launch& launch) {
  const Buffer counter(sizeof(unsigned long long));
  counter.set_bytes(0, stream);
  launch(counter.as<unsigned long long>());
  CHECKED(hipGetLastError());
  const auto found = read_back(counter.as<unsigned long long>(), 1, stream)[0];
  if (found != 0) wrong(std::to_string(found) + " of " + std::to_string(count) + " " + what);
}

template <class Right>
void check_each(const Right& right, std::int64_t count, const char* what, hipStream_t stream) {
  expect_none_wrong(count, what, stream, [&](unsigned long long* total) {
    count_wrong<<<looping_groups(count), kGroupSize, 0, stream>>>(right, count, total);
  });
}

// A few units in the last place of the type's arithmetic.
double tolerance_of(Type type) {
  if (type == Type::fp64) return 1e-12;
  if (type == Type::fp32) return 0x1p-18;
  if (type == Type::fp16 || type == Type::tf32) return 0x1p-8;
  if (type == Type::bf16) return 0x1p-6;
  return type == Type::fp8 ? 0x1p-5 : 0;
}

}  // namespace

void fill_random(Type type, void* data, std::int64_t bytes, hipStream_t stream) {
  static std::uint64_t seed = 0;
  ++seed;
  if (type <= Type::bf16) {
    const std::int64_t count = bytes / size_of(type);
    random_floats<<<looping_groups(count), kGroupSize, 0, stream>>>(type, data, count, seed);
  } else {
    random_bytes<<<looping_groups(bytes), kGroupSize, 0, stream>>>(static_cast<std::uint8_t*>(data), bytes, seed,
                                                                   type == Type::fp8);
  }
  CHECKED(hipGetLastError());
}

void fill_sent(Type type, const Part& part, void* data, std::int64_t count, hipStream_t stream) {
  sent_values<<<looping_groups(count), kGroupSize, 0, stream>>>(type, part, data, count);
  CHECKED(hipGetLastError());
}

void check_equal(const void* expected, const void* actual, std::int64_t bytes, hipStream_t stream) {
  check_each(EqualByte{static_cast<const char*>(expected), static_cast<const char*>(actual)}, bytes, "bytes differ",
             stream);
}

void check_elementwise(Type type, const Operands& operands, std::int64_t count, hipStream_t stream) {
  check_each(ElementwiseResult{type, operands, tolerance_of(type)}, count, "elements differ", stream);
}

void check_reduction(Type type, const void* input, std::int64_t count, const double* sum, hipStream_t stream) {
  const unsigned groups = looping_groups(count);
  const Buffer sums(groups * sizeof(double));
  partial_sums<<<groups, kGroupSize, 0, stream>>>(type, input, count, sums.as<double>());
  CHECKED(hipGetLastError());
  double expected = 0;
  for (const double term : read_back(sums.as<double>(), groups, stream)) expected += term;
  const double actual = read_back(sum, 1, stream)[0];
  // The sum itself is of the order of the root of the count.
  const double margin = (type == Type::fp64 ? 1e-12 : 2e-5) * std::sqrt(static_cast<double>(count));
  if (!(std::abs(actual - expected) <= margin)) {
    wrong("the sum is " + std::to_string(actual) + " instead of " + std::to_string(expected));
  }
}

void check_transposed(int element_size, const void* source, const void* destination, std::int64_t rows,
                      std::int64_t columns, hipStream_t stream) {
  const TransposedElement right{static_cast<const std::uint16_t*>(source),
                                static_cast<const std::uint16_t*>(destination), rows, columns, element_size / 2};
  check_each(right, rows * columns, "elements differ", stream);
}

void check_gemm(const GemmShape& shape, bool fnuz, const void* a, const void* b, const void* c, hipStream_t stream) {
  const Type result = shape.result_type();
  check_each(WrittenElement{result, c}, shape.batch * shape.m * shape.n, "elements are unwritten", stream);
  // Accumulating in fp32 adds an error that grows with the root of k.
  const double accumulation = result == Type::fp64 || result == Type::int32 ? 0 : 0x1p-21 * std::sqrt(shape.k);
  expect_none_wrong(kGemmSamples, "sampled elements differ", stream, [&](unsigned long long* total) {
    sample_gemm<<<kGemmSamples, kGroupSize, 0, stream>>>(shape, fnuz, result, a, b, c,
                                                         tolerance_of(shape.type) + accumulation, total);
  });
}

void check_received(Type type, const Part& part, const void* data, std::int64_t count, hipStream_t stream) {
  check_each(ReceivedElement{type, part, data}, count, "received elements differ", stream);
}

}  // namespace ringcast::measure
