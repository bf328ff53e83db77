// GEMM through the vendor's library: hipBLAS or cuBLAS, and their Lt forms for FP8. These are column-major, so a
// row-major C = A B is asked for as C' = B' A'.
#pragma once

#include <functional>
#include <memory>

#include "reference.h"

#ifdef RINGCAST_CUDA
#include <cublas_v2.h>

#define hipDataType cudaDataType
#define HIP_R_16BF CUDA_R_16BF
#define HIP_R_16F CUDA_R_16F
#define HIP_R_32F CUDA_R_32F
#define HIP_R_32I CUDA_R_32I
#define HIP_R_64F CUDA_R_64F
#define HIP_R_8I CUDA_R_8I
#define HIPBLAS_COMPUTE_32F CUBLAS_COMPUTE_32F
#define HIPBLAS_COMPUTE_32I CUBLAS_COMPUTE_32I
#define HIPBLAS_COMPUTE_64F CUBLAS_COMPUTE_64F
#define HIPBLAS_GEMM_DEFAULT CUBLAS_GEMM_DEFAULT
#define HIPBLAS_OP_N CUBLAS_OP_N
#define HIPBLAS_OP_T CUBLAS_OP_T
#define HIPBLAS_STATUS_ALLOC_FAILED CUBLAS_STATUS_ALLOC_FAILED
#define HIPBLAS_STATUS_ARCH_MISMATCH CUBLAS_STATUS_ARCH_MISMATCH
#define HIPBLAS_STATUS_NOT_SUPPORTED CUBLAS_STATUS_NOT_SUPPORTED
#define HIPBLAS_STATUS_SUCCESS CUBLAS_STATUS_SUCCESS
#define hipblasComputeType_t cublasComputeType_t
#define hipblasCreate cublasCreate
#define hipblasGemmEx cublasGemmEx
#define hipblasGemmStridedBatchedEx cublasGemmStridedBatchedEx
#define hipblasHandle_t cublasHandle_t
#define hipblasOperation_t cublasOperation_t
#define hipblasSetStream cublasSetStream
#define hipblasStatus_t cublasStatus_t
#define hipblasStatusToString cublasGetStatusString
#else
#define HIPBLAS_V2  // hipBLAS 2 then takes the types that hipBLAS 3 always takes
#include <hipblas/hipblas.h>
#endif

namespace ringcast::measure {

void check_status(hipblasStatus_t status, const char* call);

// Queues C = op(A) op(B).
using GemmLaunch = std::function<void(const void* a, const void* b, void* c)>;

// The library picks its own kernel, as it would for an application.
GemmLaunch library_gemm(const GemmShape& shape, hipStream_t stream);
GemmLaunch fp8_gemm(const GemmShape& shape, bool fnuz, hipStream_t stream);

std::string blas_version();

}  // namespace ringcast::measure
