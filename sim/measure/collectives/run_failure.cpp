#include "sim/measure/collectives/run_failure.h"

#include <array>

#include "sim/core/text.h"

namespace ringcast {
namespace {

struct KnownError {
  std::string_view fragment, reason, advice;
  bool is_local = true;
};

constexpr std::string_view kMoreDebugText = "run it again with NCCL_DEBUG=INFO, and give diagnose that output too";
constexpr std::string_view kLockedMemory =
    "raise the locked-memory limit (ulimit -l unlimited), and check the peer-memory driver or DMA-BUF";
constexpr std::string_view kLookAtGpu = "look for Xid or amdgpu errors in dmesg, and run the GPU's own diagnostics";
constexpr std::string_view kLookAtPeers =
    "read the debug output of every host of that run, not only the one that noticed; check the ports with ibstat";

// The first that matches counts. From the troubleshooting guides of NCCL and of AMD's cluster networking.
constexpr KnownError kKnownErrors[] = {
    {"/dev/shm", "/dev/shm is too small", "give the container more shared memory, as with docker run --shm-size=1g"},
    {"register memory", "the NIC could not register memory", kLockedMemory},
    {"ibv_reg_", "the NIC could not register memory", kLockedMemory},
    {"ibv_create_", "the NIC could not create a queue", kLockedMemory},
    {"ibv_modify_qp", "the NICs could not connect",
     "on RoCE, compare NCCL_IB_GID_INDEX with show_gids; on InfiniBand, check the ports with ibstat", false},
    {"no socket interface found", "no interface matches NCCL_SOCKET_IFNAME", "compare it with ip link on that host"},
    {"HSA_NO_SCRATCH_RECLAIM", "RCCL refused to start",
     "set HSA_NO_SCRATCH_RECLAIM=1, or update ROCm and the firmware"},
    {"NVLink SHARP", "NVLink SHARP (NVLS) could not start",
     "check systemctl status nvidia-fabricmanager, and Fabric in nvidia-smi -q"},
    {"IpcGetMemHandle", "the GPUs could not share memory", "add iommu=pt to the kernel's command line"},
    {"Duplicate GPU", "two ranks share one GPU", "start one rank for each GPU, and check the visible devices"},
    {"out of memory", "a GPU ran out of memory", "stop other jobs on it, or lower the largest size (-e)"},
    {"ompletion", "a transfer on the network failed",
     "check the MTU (ip link), cables and port counters of both hosts; ib_write_bw -a tests each rail", false},
    {"remote process exited", "another process died, or the network failed", kLookAtPeers, false},
    {"Connection ", "a connection between two hosts failed", kLookAtPeers, false},
    {"Node failure", "the node went down", "look at its console, its BMC's log and the journal of slurmd"},
    {"ssh exited with", "the tests did not run to their end", "log in to it, and run the command by hand"},
    {"no ROCm-capable", "no GPU is visible", "count the GPUs with amd-smi list, and look for amdgpu errors in dmesg"},
    {"TIME LIMIT", "the job ran out of time", "if it hung, check ACS, the IOMMU and the firewall", false},
    {"Test timeout", "a call hung", "check ACS, the IOMMU and the firewall", false},
    {"invalid device ordinal", "a GPU is missing", "count the GPUs with nvidia-smi or amd-smi list"},
    {"ECC", "a GPU's memory failed", kLookAtGpu},
    {"Memory access fault", "a GPU faulted", kLookAtGpu},
    {"unhandled cuda error", "a call to the GPU failed", kLookAtGpu},
    {"Test CUDA failure", "a call to the GPU failed", kLookAtGpu},
    {"Test HIP failure", "a call to the GPU failed", kLookAtGpu},
    {"Cuda failure", "a call to the GPU failed", kLookAtGpu},
    {"HIP failure", "a call to the GPU failed", kLookAtGpu},
    {"shared libraries", "a library is missing", "check LD_LIBRARY_PATH on that host"},
    {"unhandled system error", "a system call failed", kMoreDebugText},
    {"Segmentation fault", "a process crashed", kMoreDebugText},
};

constexpr std::string_view kErrorStarts[] = {
    "Test NCCL failure", "Test CUDA failure",   "Test HIP failure",    "Test timeout",
    "Test failure",      "Segmentation fault",  "Memory access fault", "Bus error",
    "terminate called",  "error while loading", "srun: error",         "slurmstepd: error",
    "mpirun noticed",    "prterun noticed",     "mpirun detected",     "ssh exited with"};

// "node3: Test NCCL failure", " .. node3 pid 12: Test failure" or "srun: error: node3: task 7".
std::string host_of_error(std::string_view line, std::size_t start) {
  if (const auto words = words_of(text_after(line, "srun: error: ")); words.size() > 1 && words[1].starts_with("task"))
    return std::string(words[0].substr(0, words[0].size() - 1));
  if (const auto words = words_of(text_after(line, " on node ")); !words.empty()) return std::string(words[0]);
  if (const auto words = words_of(text_after(line, "Node failure on ")); !words.empty()) return std::string(words[0]);
  if (!line.substr(start).starts_with("Test ") && !line.substr(start).starts_with("ssh ")) return "";
  const auto before = split(line.substr(0, start), " :");
  if (before.size() >= 3 && before[before.size() - 2] == "pid") return before[before.size() - 3];
  return before.empty() ? "" : before.back();
}

const KnownError* known_error(const Quote& quote) {
  const auto* found =
      std::ranges::find_if(kKnownErrors, [&](const KnownError& known) { return contains(quote.text, known.fragment); });
  return found == std::end(kKnownErrors) ? nullptr : found;
}

}  // namespace

std::string_view name_of(RunFailure::Kind kind) {
  return std::array{"crashed", "stopped", "wrong_results", "not_joined"}.at(static_cast<std::size_t>(kind));
}

std::optional<Quote> error_in(const LogLine& line, const std::string& file) {
  for (const std::string_view start : kErrorStarts) {
    if (const std::size_t at = line.text.find(start); at != std::string_view::npos)
      return Quote{{file, line.number}, host_of_error(line.text, at), std::string(trim(line.text.substr(at, 200)))};
  }
  return std::nullopt;
}

FailureAccount account_for(const RunFailure& failure, const LogEvidence& evidence) {
  using enum RunFailure::Kind;
  if (failure.kind == wrong_results) {
    return {failure.quote, "it computed wrong results",
            "run each host alone, then in pairs, to find where data is damaged; check the network plugin's version"};
  }
  if (failure.kind == not_joined) {
    return {failure.quote, "its ranks never joined into one job",
            "build the tests with MPI=1, and start them with that MPI's launcher or the right srun --mpi"};
  }
  const Sighting* warning = evidence.find(Sign::error);
  const bool warning_says_more =
      warning != nullptr && (known_error(warning->first) != nullptr || known_error(failure.quote) == nullptr);
  const Quote& quote = warning_says_more ? warning->first : failure.quote;
  if (const KnownError* known = known_error(quote))
    return {quote, std::string(known->reason), std::string(known->advice), known->is_local && !quote.host.empty()};
  if (failure.kind == crashed) return {quote, "it crashed", std::string(kMoreDebugText)};
  const Sighting* iommu = evidence.find(Sign::iommu);
  return {iommu != nullptr && quote.text.empty() ? iommu->first : quote,
          "it hung or was stopped, or the log is cut short",
          "a hang may leave no message; check ACS, the IOMMU, NCCL_SOCKET_IFNAME and the firewall"};
}

}  // namespace ringcast
