#include "sim/calibrate/kernels/clblast_lookup.h"

#include "sim/core/text.h"
#include "sim/measure/kernels/clblast_names.h"

namespace ringcast {
namespace {

constexpr std::size_t kClblastNameLength = 50;
constexpr int kNoHit = 99;

// The step of the lookup, from 0, at which `entry` is found. Where a diff hides the vendor, only a row that names our
// architecture or our device can be ours.
int lookup_step(const ClblastEntry& entry, const Gpu& gpu, const std::string& device) {
  const bool own_device = entry.device == trim(device.substr(0, kClblastNameLength));
  const bool own_arch = plain_arch(entry.arch) == gpu.arch || (entry.arch.empty() && own_device);
  if (!(own_device || entry.device == "default") || !(own_arch || entry.arch == "default")) return kNoHit;
  const int step = (own_arch ? 0 : 2) + (own_device ? 0 : 1);
  if (entry.vendor.empty()) return own_arch || own_device ? step : kNoHit;
  if (entry.vendor == gpu.vendor && entry.device_type == "GPU") return step;
  return entry.vendor == "default" ? 4 + step : kNoHit;
}

}  // namespace

const ClblastEntry* look_up_clblast(const std::vector<ClblastEntry>& entries, const std::string& kernel, int precision,
                                    const Gpu& gpu, const std::string& device) {
  const ClblastEntry* found = nullptr;
  int earliest = kNoHit;
  for (const auto& entry : entries) {
    if (entry.kernel != kernel || (entry.precision != precision && entry.precision != -1)) continue;
    if (const int step = lookup_step(entry, gpu, device); step < earliest)
      std::tie(found, earliest) = std::pair(&entry, step);
  }
  return found;
}

bool take_clblast_parameters(const std::vector<ClblastEntry>& entries, const std::string& device, KernelModel& model,
                             Calibration& result) {
  std::set<std::string> kernels;
  for (const auto& entry : entries) kernels.insert(entry.kernel);
  bool found_any = false;
  for (const auto& kernel : kernels) {
    for (const int precision : {16, 32, 3232, 64, 6464}) {
      const ClblastEntry* entry = look_up_clblast(entries, kernel, precision, model.gpu, device);
      if (!entry) continue;
      found_any = true;
      model.clblast[kernel][precision] = entry->parameters;
      std::string note = fmt::format("CLBlast {}, precision {}:", kernel, precision);
      for (const auto& [name, value] : entry->parameters) note += fmt::format(" {}={}", name, value);
      result.notes.push_back(
          fmt::format("{} ({}, {})", note, entry->arch.empty() ? model.gpu.arch : entry->arch, entry->device));
    }
  }
  if (found_any)
    result.notes.emplace_back("CLBlast's parameters fix the launch geometry; only measured rows fit times.");
  return found_any;
}

}  // namespace ringcast
