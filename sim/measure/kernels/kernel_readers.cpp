#include "sim/measure/kernels/kernel_readers.h"

#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr Duration kLongestKernel = seconds(1e5);

bool is_known_word(const std::string& field, std::string_view word) {
  const auto is_among = [&](std::span<const std::string_view> names) {
    return std::ranges::any_of(names, [&](std::string_view name) { return folded(name) == folded(word); });
  };
  if (field == "clock") return is_among(kClockNames);
  if (field == "library") return is_among(kAttentionLibraryNames);
  return field != "scaling" || is_among(kScalingNames) || folded(word) == "none";
}

}  // namespace

void add_timing(KernelTiming timing, Measurements& into) {
  at_place(timing.place, [&] { check_kernel(timing.kernel); });
  if (timing.time > kLongestKernel)
    fail_at(timing.place, "a time of {:.3g} s is not a kernel's; check its unit", timing.time.value);
  into.kernels.push_back(std::move(timing));
}

Kernel kernel_in_row(const CsvTable& table, const CsvRow& row, const KernelFamily& family, KernelFields defaults,
                     Warnings* warnings) {
  for (const auto& field : family.fields) {
    const auto cell = table.text(row, field);
    if (cell.empty()) continue;
    if (is_known_word(field, cell)) {
      defaults[field] = cell;
    } else if (warnings != nullptr) {
      warn(*warnings, "{}: the {} '{}' is unknown, so it counts as not stated", table.place(row).file, field,
           printable(cell));
    }
  }
  return at_place(table.place(row), [&] { return make_kernel(family, defaults); });
}

std::string clock_in(const MachineNotes& notes) { return is_known_word("clock", notes["clock"]) ? notes["clock"] : ""; }

std::optional<Duration> time_in_cell(const CsvTable& table, const CsvRow& row, std::string_view column, Duration unit) {
  const std::string cell = lower(table.text(row, column));
  if (cell.empty() || cell == "inf" || cell == "-inf" || cell == "nan") return std::nullopt;
  const double value = table.number(row, column);
  return value > 0 ? std::optional(value * unit) : std::nullopt;
}

void LeftOutRows::report(const std::string& file, Warnings& warnings) const {
  for (const auto& [cause, count] : counts_) warn(warnings, "{}: left out {} {}", file, counted(count, "row"), cause);
}

void take_system_info(std::string_view arch, std::string_view compute_units, std::string_view dies,
                      std::string_view hbm_bandwidth, ProfiledKernel& kernel) {
  const auto count = [](std::string_view text) {
    return static_cast<int>(std::clamp(to_number(text).value_or(0), 0.0, 1e6));
  };
  kernel.gpu = {.arch = plain_arch(arch), .compute_units = count(compute_units)};
  if (count(dies) > 0) kernel.stated_dies = count(dies);
  if (const auto rate = to_number(hbm_bandwidth)) kernel.stated_hbm_bandwidth = gb_per_s(*rate);
}

}  // namespace ringcast
