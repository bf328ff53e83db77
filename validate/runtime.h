// The GPU runtime under HIP's names. With nvcc each name in use is mapped onto CUDA's, since HIP's own NVIDIA headers
// lag behind CUDA releases.
#pragma once

#include <string>

#include "outcome.h"

#ifdef RINGCAST_CUDA
#include <cuda_runtime.h>

#define hipDeviceProp_t cudaDeviceProp
#define hipErrorOutOfMemory cudaErrorMemoryAllocation
#define hipHostFree cudaFreeHost
#define hipHostMalloc cudaHostAlloc
#define hipHostMallocCoherent cudaHostAllocDefault
#define hipHostMallocMapped cudaHostAllocMapped
#define hipDeviceCanAccessPeer cudaDeviceCanAccessPeer
#define hipDeviceEnablePeerAccess cudaDeviceEnablePeerAccess
#define hipDeviceGetPCIBusId cudaDeviceGetPCIBusId
#define hipDriverGetVersion cudaDriverGetVersion
#define hipErrorNotReady cudaErrorNotReady
#define hipErrorPeerAccessAlreadyEnabled cudaErrorPeerAccessAlreadyEnabled
#define hipError_t cudaError_t
#define hipEventCreate cudaEventCreate
#define hipEventDestroy cudaEventDestroy
#define hipEventElapsedTime cudaEventElapsedTime
#define hipEventRecord cudaEventRecord
#define hipEventSynchronize cudaEventSynchronize
#define hipEvent_t cudaEvent_t
#define hipFree cudaFree
#define hipGetDeviceCount cudaGetDeviceCount
#define hipGetDeviceProperties cudaGetDeviceProperties
#define hipGetErrorString cudaGetErrorString
#define hipGetLastError cudaGetLastError
#define hipGraphDestroy cudaGraphDestroy
#define hipGraphExecDestroy cudaGraphExecDestroy
#define hipGraphExec_t cudaGraphExec_t
#define hipGraphInstantiateWithFlags cudaGraphInstantiateWithFlags
#define hipGraphLaunch cudaGraphLaunch
#define hipGraph_t cudaGraph_t
#define hipHostGetDevicePointer cudaHostGetDevicePointer
#define hipHostRegister cudaHostRegister
#define hipHostRegisterMapped cudaHostRegisterMapped
#define hipHostUnregister cudaHostUnregister
#define hipMalloc cudaMalloc
#define hipMemcpyAsync cudaMemcpyAsync
#define hipMemcpyDefault cudaMemcpyDefault
#define hipMemcpyDeviceToDevice cudaMemcpyDeviceToDevice
#define hipMemcpyDeviceToHost cudaMemcpyDeviceToHost
#define hipMemcpyPeerAsync cudaMemcpyPeerAsync
#define hipMemsetAsync cudaMemsetAsync
#define hipRuntimeGetVersion cudaRuntimeGetVersion
#define hipSetDevice cudaSetDevice
#define hipStreamBeginCapture cudaStreamBeginCapture
#define hipStreamCaptureModeThreadLocal cudaStreamCaptureModeThreadLocal
#define hipStreamCreateWithFlags cudaStreamCreateWithFlags
#define hipStreamDestroy cudaStreamDestroy
#define hipStreamEndCapture cudaStreamEndCapture
#define hipStreamNonBlocking cudaStreamNonBlocking
#define hipStreamQuery cudaStreamQuery
#define hipStreamSynchronize cudaStreamSynchronize
#define hipStream_t cudaStream_t
#define hipSuccess cudaSuccess
#else
#include <hip/hip_runtime_api.h>
#endif

// Every call to the runtime or to a library goes through this. Each library's header adds its own check_status.
#define CHECKED(call) check_status(call, #call)

namespace ringcast::measure {

inline std::string function_in(const std::string& call) { return call.substr(0, call.find('(')); }

inline void check_status(hipError_t status, const char* call) {
  if (status == hipSuccess) return;
  static_cast<void>(hipGetLastError());  // or the next launch would report it again
  if (status == hipErrorOutOfMemory) skip("not enough GPU memory");
  failed(function_in(call) + ": " + hipGetErrorString(status));
}

}  // namespace ringcast::measure
