// Random inputs, and the checks of results. A check recomputes on the GPU, one element at a time and in double
// precision, and throws `wrong` on a difference.
#pragma once

#include "kernels.h"

namespace ringcast::measure {

// Row-major: C[m,n] = op(A)[m,k] * op(B)[k,n], `batch` times.
struct GemmShape {
  Type type;
  bool trans_a;
  bool trans_b;
  std::int64_t batch;
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;

  Type result_type() const { return type == Type::fp8 ? Type::bf16 : type == Type::int8 ? Type::int32 : type; }
};

// Floats are uniform in (-1, 1); other types get random bits. Zeros would draw less power, and so run faster.
void fill_random(Type type, void* data, std::int64_t bytes, hipStream_t stream);
void fill_sent(Type type, const Part& part, void* data, std::int64_t count, hipStream_t stream);

void check_equal(const void* expected, const void* actual, std::int64_t bytes, hipStream_t stream);
void check_elementwise(Type type, const Operands& operands, std::int64_t count, hipStream_t stream);
void check_reduction(Type type, const void* input, std::int64_t count, const double* sum, hipStream_t stream);
void check_transposed(int element_size, const void* source, const void* destination, std::int64_t rows,
                      std::int64_t columns, hipStream_t stream);
// Every element must have been written, and 2048 of them, the first and last included, are recomputed.
// `fnuz` selects gfx942's form of FP8.
void check_gemm(const GemmShape& shape, bool fnuz, const void* a, const void* b, const void* c, hipStream_t stream);
void check_received(Type type, const Part& part, const void* data, std::int64_t count, hipStream_t stream);

}  // namespace ringcast::measure
