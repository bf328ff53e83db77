#include "sim/device/gpu.h"

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr int kMostComputeUnits = 1 << 20;

// Power goes as clock times voltage squared. MI325X against MI300X, 1000 W against 750 W, gives 20% more clock.
constexpr double kClockGainWithPower = 0.63;

double positive_number(const JsonView& entry, std::string_view unit) {
  const double value = model_number(entry, unit);
  if (value < 1e-6 || value > 1e9) fail_at(entry.place(), "must be above zero and at most 1e9");
  return value;
}

int hardware_count(const JsonView& entry) {
  model_number(entry, "count");
  return static_cast<int>(entry["value"].integer(1, kMostComputeUnits));
}

ComputeUnit read_compute_unit(const JsonView& unit) {
  return {.wave_size = hardware_count(unit["wave_size"]),
          .simds = hardware_count(unit["simds"]),
          .most_waves = hardware_count(unit["most_waves"]),
          .most_groups = hardware_count(unit["most_groups"]),
          .largest_group = hardware_count(unit["largest_group"]),
          .registers = hardware_count(unit["registers"]),
          .register_step = hardware_count(unit["register_step"]),
          .lds = kib(positive_number(unit["lds"], "KiB")),
          .largest_lds = kib(positive_number(unit["largest_lds"], "KiB")),
          .lds_banks = hardware_count(unit["lds_banks"])};
}

Cache read_cache(const JsonView& cache) {
  return {mib(positive_number(cache["size"], "MiB")), gb_per_s(positive_number(cache["bandwidth"], "GB/s"))};
}

std::map<DataType, double> read_unit_rates(const JsonView& rates) {
  std::map<DataType, double> result;
  for (const auto& member : rates.members()) {
    const DataType type = at_place(rates.place(), [&] { return parse_matrix_type(member.first); });
    result[type] = positive_number(member.second, "FLOP/clock/CU");
  }
  return result;
}

double changed_clock(const WhatIf& what_if, double present_hz) {
  return lower(what_if.value).ends_with("ghz") ? what_if.applied_to(present_hz / 1e9, "GHz") * 1e9
                                               : what_if.applied_to(present_hz / 1e6, "MHz") * 1e6;
}

void set_compute_units(const WhatIf& what_if, Gpu& gpu) {
  const double count = what_if.applied_to(static_cast<double>(gpu.compute_units));
  const bool whole = what_if.value.ends_with('%') || count == std::floor(count);
  if (!whole || count < 0.5 || count > kMostComputeUnits) {
    fail_at({what_if.text}, "compute units must be a whole number from 1 to {}", kMostComputeUnits);
  }
  gpu.compute_units = static_cast<int>(std::lround(count));
}

// Every clock of the compute dies moves together, and L2 runs on it. Memory and the last-level cache have their own.
void set_clock(const WhatIf& what_if, Gpu& gpu) {
  const double ratio = changed_clock(what_if, gpu.clock_hz) / gpu.clock_hz;
  gpu.clock_hz *= ratio;
  gpu.sustained_clock_hz *= ratio;
  gpu.l2.bandwidth = gpu.l2.bandwidth * ratio;
}

void set_sustained_clock(const WhatIf& what_if, Gpu& gpu) {
  gpu.sustained_clock_hz = changed_clock(what_if, gpu.sustained_clock_hz);
  if (gpu.sustained_clock_hz > gpu.clock_hz) {
    fail_at({what_if.text}, "is above the peak clock of {:.0f} MHz; set gpu.clock first", gpu.clock_hz / 1e6);
  }
}

void set_power_limit(const WhatIf& what_if, Gpu& gpu) {
  const double watts = what_if.applied_to(gpu.power_limit_w, "W");
  const double gain = std::pow(watts / gpu.power_limit_w, kClockGainWithPower);
  gpu.sustained_clock_hz = std::min(gpu.clock_hz, gpu.sustained_clock_hz * gain);
  gpu.power_limit_w = watts;
}

Cache& last_level_of(const WhatIf& what_if, Gpu& gpu) {
  if (gpu.last_level.size == Bytes{}) fail_at({what_if.text}, "{} has no cache between L2 and memory", gpu.arch);
  return gpu.last_level;
}

template <class Value>
void change_quantity(const WhatIf& what_if, Value& value) {
  value = what_if.applied_to(value);
}

struct GpuProperty {
  std::string_view name;
  void (*set)(const WhatIf&, Gpu&);
};

constexpr std::array<GpuProperty, 10> kGpuProperties{{
    {"hbm_bandwidth", [](const WhatIf& w, Gpu& gpu) { change_quantity(w, gpu.hbm_bandwidth); }},
    {"compute_units", set_compute_units},
    {"clock", set_clock},
    {"sustained_clock", set_sustained_clock},
    {"power_limit", set_power_limit},
    {"memory", [](const WhatIf& w, Gpu& gpu) { change_quantity(w, gpu.memory); }},
    {"l2_size", [](const WhatIf& w, Gpu& gpu) { change_quantity(w, gpu.l2.size); }},
    {"l2_bandwidth", [](const WhatIf& w, Gpu& gpu) { change_quantity(w, gpu.l2.bandwidth); }},
    {"last_level_size", [](const WhatIf& w, Gpu& gpu) { change_quantity(w, last_level_of(w, gpu).size); }},
    {"last_level_bandwidth", [](const WhatIf& w, Gpu& gpu) { change_quantity(w, last_level_of(w, gpu).bandwidth); }},
}};

// Of one to four parts, and of one for each die.
constexpr std::array<std::string_view, 5> kPartitionModes{"spx", "dpx", "tpx", "qpx", "cpx"};

double fastest_rate(const Gpu& gpu, DataType type) {
  type = real_part_of(type);
  const auto rate_in = [type](const auto& rates) { return rates.contains(type) ? rates.at(type) : 0.0; };
  return std::max(rate_in(gpu.matrix_rate), rate_in(gpu.vector_rate));
}

}  // namespace

Gpu read_gpu(const ModelFile& model) {
  const JsonView section = model.root()["gpu"];
  Gpu gpu{.arch = model.arch(),
          .vendor = section["vendor"].text(),
          .product = section["product"].text(),
          .compute_units = hardware_count(section["compute_units"]),
          .clock_hz = positive_number(section["clock"], "MHz") * 1e6,
          .hbm_bandwidth = gb_per_s(positive_number(section["hbm_bandwidth"], "GB/s")),
          .memory = gib(positive_number(section["memory"], "GiB")),
          .sustained_clock_hz = positive_number(section["sustained_clock"], "MHz") * 1e6,
          .power_limit_w = positive_number(section["power_limit"], "W"),
          .dies = hardware_count(section["dies"]),
          .unit = read_compute_unit(section["compute_unit"]),
          .l2 = read_cache(section["l2"]),
          .memory_latency = microseconds(positive_number(section["memory_latency"], "ns") / 1e3),
          .vector_rate = read_unit_rates(section["vector_rate"]),
          .matrix_rate = read_unit_rates(section["matrix_rate"])};
  if (const auto share = section.find("rated_share")) gpu.rated_share = positive_number(*share, "ratio");
  if (const auto pcie = section.find("pcie_generation")) gpu.pcie_generation = static_cast<int>(pcie->integer(3, 6));
  if (const auto linked = section.find("linked")) gpu.is_linked = linked->boolean();
  if (const auto p2p = section.find("pcie_p2p")) gpu.pcie_p2p = p2p->boolean();
  if (const auto inherits = section.find("inherits_fits")) gpu.inherits_fits = inherits->boolean();
  if (const auto cache = section.find("last_level")) gpu.last_level = read_cache(*cache);
  if (!gpu.vector_rate.contains(DataType::fp32)) fail_at(section["vector_rate"].place(), "the key 'fp32' is missing");
  gpu.sustained_clock_hz = std::min(gpu.sustained_clock_hz, gpu.clock_hz);
  return gpu;
}

void apply(const WhatIf& what_if, Gpu& gpu) {
  std::vector<std::string_view> names(kGpuProperties.size());
  std::transform(kGpuProperties.begin(), kGpuProperties.end(), names.begin(), [](const auto& p) { return p.name; });
  const auto index = at_place({what_if.text}, [&] { return choose(what_if.property, "GPU property", names); });
  kGpuProperties.at(index).set(what_if, gpu);
  gpu.changed = true;
}

bool is_gpu_property(std::string_view property) {
  return std::any_of(kGpuProperties.begin(), kGpuProperties.end(),
                     [&](const auto& p) { return folded(p.name) == folded(property); });
}

bool changes_every_gpu(const WhatIf& what_if) {
  return what_if.target == "gpu" && what_if.nodes.empty() && is_gpu_property(what_if.property);
}

void write_gpu_changes(const Gpu& gpu, std::string_view source, Json& document) {
  const auto store = [&](Json& entry, double value) {
    if (std::abs(entry["value"].get<double>() / value - 1) < 1e-9) return;
    entry = model_entry(value, entry["unit"].get<std::string>(), source);
  };
  Json& section = document["gpu"];
  store(section["compute_units"], gpu.compute_units);
  store(section["clock"], gpu.clock_hz / 1e6);
  store(section["sustained_clock"], gpu.sustained_clock_hz / 1e6);
  store(section["power_limit"], gpu.power_limit_w);
  store(section["memory"], gpu.memory / gib(1));
  store(section["hbm_bandwidth"], gpu.hbm_bandwidth.gb_per_s());
  for (const auto& [name, cache] : {std::pair("l2", gpu.l2), std::pair("last_level", gpu.last_level)}) {
    if (!section.contains(name)) continue;
    store(section[name]["size"], cache.size / mib(1));
    store(section[name]["bandwidth"], cache.bandwidth.gb_per_s());
  }
}

int partitions_named(const std::string& mode, const Gpu& gpu) {
  const std::size_t chosen = choose(mode, "partition mode", kPartitionModes) + 1;
  const int parts = chosen == kPartitionModes.size() ? gpu.dies : static_cast<int>(chosen);
  if (gpu.vendor != "AMD" || gpu.dies == 1 || gpu.dies % parts != 0)
    fail("the {} has no {} mode", gpu.product, upper(mode));
  return parts;
}

Gpu partition_of(Gpu gpu, int parts) {
  if (parts == 1) return gpu;
  const std::size_t mode = parts == gpu.dies ? kPartitionModes.size() : std::min(parts, 4);
  gpu.product += fmt::format(", one of {} partitions ({})", parts, upper(kPartitionModes.at(mode - 1)));
  gpu.compute_units = std::max(1, gpu.compute_units / parts);
  gpu.dies = std::max(1, gpu.dies / parts);
  gpu.hbm_bandwidth = gpu.hbm_bandwidth / parts;
  gpu.memory = gpu.memory / parts;
  for (Cache* cache : {&gpu.l2, &gpu.last_level}) *cache = {cache->size / parts, cache->bandwidth / parts};
  gpu.changed = true;
  return gpu;
}

bool computes_in(const Gpu& gpu, DataType type) { return fastest_rate(gpu, type) > 0; }

double flop_per_clock(const Gpu& gpu, DataType type) {
  if (const double rate = fastest_rate(gpu, type); rate > 0) return rate;
  auto rates = gpu.vector_rate;
  rates.insert(gpu.matrix_rate.begin(), gpu.matrix_rate.end());
  std::vector<std::string> names(rates.size());
  std::transform(rates.begin(), rates.end(), names.begin(), [](const auto& rate) { return name_of(rate.first); });
  fail("{} has no {} arithmetic; it has {}", gpu.arch, name_of(type), join(names, ", "));
}

double peak_flop_rate(const Gpu& gpu, DataType type) {
  return flop_per_clock(gpu, type) * gpu.compute_units * gpu.clock_hz;
}

double rated_flop_rate(const Gpu& gpu, DataType type) {
  return peak_flop_rate(gpu, type) * (gpu.matrix_rate.contains(type) ? gpu.rated_share : 1);
}

}  // namespace ringcast
