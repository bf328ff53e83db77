#include "sim/device/kernel_model.h"

#include <fmt/format.h>

#include <deque>
#include <nlohmann/json.hpp>

#include "sim/core/text.h"
#include "sim/device/kernel_families.h"

namespace ringcast {
namespace {

constexpr std::int64_t kLargestStoredCount = std::int64_t{1} << 50;

double bounded_number(const JsonView& entry, std::string_view unit, double least, double most) {
  const double value = model_number(entry, unit);
  if (value < least || value > most) fail_at(entry.place(), "must be from {} to {}", least, most);
  return value;
}

DataType stored_type(const JsonView& parent, const std::string& key) {
  return at_place(parent.place(), [&] { return parse_matrix_type(key); });
}

Evidence read_evidence(const JsonView& stored) {
  Evidence evidence;
  if (const auto rows = stored.find("rows")) evidence.rows = rows->integer(0, kLargestStoredCount);
  if (const auto band = stored.find("band")) evidence.band = band->number();
  if (const auto band = stored.find("small_band")) evidence.small_band = band->number();
  if (const auto inherited = stored.find("inherited")) evidence.inherited = inherited->boolean();
  for (const auto& text : stored.items_under("cells")) {
    KernelCell cell;
    for (const auto& word : split(text.text(), " ")) {
      cell.push_back(at_place(text.place(), [&] { return static_cast<int>(parse_integer(word, "a cell", 0, 999)); }));
    }
    evidence.cells.insert(cell);
  }
  return evidence;
}

template <class Parameters>
Fit<Parameters> read_fit(const std::optional<JsonView>& stored, const Parameters& defaults) {
  Fit<Parameters> fit{defaults};
  if (!stored) return fit;
  stored->allow_only({"parameters", "rows", "band", "small_band", "cells", "correction", "inherited"});
  fit.evidence = read_evidence(*stored);
  if (const auto correction = stored->find("correction"))
    fit.correction = read_correction(*correction, gemm_feature_names());
  const JsonView parameters = (*stored)["parameters"];
  std::vector<std::string> names;
  for (const auto& spec : specs_of(defaults)) {
    names.emplace_back(spec.name);
    const auto entry = parameters.find(spec.name);
    if (entry) fit.parameters.*spec.member = bounded_number(*entry, spec.unit, spec.least, spec.most);
  }
  parameters.allow_only(names);
  return fit;
}

template <class Parameters>
Fits<Parameters> read_fits(const std::optional<JsonView>& stored, const Parameters& defaults) {
  Fits<Parameters> fits;
  if (!stored) return fits;
  for (const auto& member : stored->members()) {
    fits[at_place(stored->place(), [&] { return parse_kernel_kind(member.first); })] =
        read_fit(member.second, defaults);
  }
  return fits;
}

// Two efficiencies for a GPU that has too few measurements to fit any family.
void read_default_efficiencies(const JsonView& stored, KernelModel& model) {
  stored.allow_only({"gemm_efficiency", "memory_efficiency"});
  if (const auto entry = stored.find("gemm_efficiency")) {
    model.datasheet_gemm.efficiency = bounded_number(*entry, "ratio", 0.05, 1);
  }
  if (const auto entry = stored.find("memory_efficiency")) {
    const double efficiency = bounded_number(*entry, "ratio", 0.05, 1);
    model.datasheet_gemm.read_efficiency = model.datasheet_gemm.write_efficiency = efficiency;
    model.streaming.parameters.read_efficiency = model.streaming.parameters.write_efficiency = efficiency;
  }
}

void read_tuning_parameters(const JsonView& stored, KernelModel& model) {
  for (const auto& [kernel, precisions] : stored.members()) {
    for (const auto& member : precisions.members()) {
      const auto precision =
          at_place(member.second.place(), [&] { return parse_integer(member.first, "precision", 16, 6464); });
      for (const auto& [name, value] : member.second.members()) {
        model.clblast[kernel][static_cast<int>(precision)][name] = static_cast<int>(value.integer(0, 1 << 16));
      }
    }
  }
}

double stored_count(const JsonView& value) {
  if (value.number() < 0 || value.number() > 1e24) fail_at(value.place(), "must be from 0 to 1e24");
  return value.number();
}

StoredKernel read_stored_kernel(const JsonView& stored) {
  const JsonView launch = stored["launch"];
  const JsonView counts = stored["counts"];
  StoredKernel kernel{.name = stored["name"].text(),
                      .time = microseconds(bounded_number(stored["time"], "us", 1e-3, 1e12))};
  kernel.counts = {.launch = {.groups = static_cast<double>(launch["groups"].integer(1, kLargestStoredCount)),
                              .group_size = static_cast<int>(launch["group_size"].integer(1, 1 << 16)),
                              .registers = static_cast<int>(launch["registers"].integer(0, 1 << 16)),
                              .lds = bytes(stored_count(launch["lds_bytes"]))},
                   .has_instructions = true,
                   .has_bytes = true,
                   .read = bytes(stored_count(counts["bytes_read"])),
                   .written = bytes(stored_count(counts["bytes_written"]))};
  for (const auto& [name, member] : kStoredCounts) kernel.counts.*member = stored_count(counts[name]);
  for (const auto& [key, flops] : stored["matrix_flops"].members()) {
    kernel.counts.matrix_flops[stored_type(stored, key)] = stored_count(flops);
  }
  return kernel;
}

Json stored_kernel_json(const StoredKernel& kernel) {
  const KernelLaunch& launch = kernel.counts.launch;
  Json counts{{"bytes_read", kernel.counts.read.value}, {"bytes_written", kernel.counts.written.value}};
  for (const auto& [name, member] : kStoredCounts) counts[name] = kernel.counts.*member;
  Json matrix_flops = Json::object();
  for (const auto& [type, flops] : kernel.counts.matrix_flops) matrix_flops[std::string(name_of(type))] = flops;
  return {{"name", kernel.name},
          {"time", model_entry(kernel.time.us(), "us", "profiled")},
          {"launch",
           {{"groups", launch.groups},
            {"group_size", launch.group_size},
            {"registers", launch.registers},
            {"lds_bytes", launch.lds.value}}},
          {"counts", counts},
          {"matrix_flops", matrix_flops}};
}

template <class Parameters>
void write_fit(const Fit<Parameters>& fit, std::string_view source, Json& stored) {
  const Parameters defaults;
  for (const auto& spec : specs_of(defaults)) {
    const double value = fit.parameters.*spec.member;
    const bool is_default = std::abs(value - defaults.*spec.member) <= 1e-5 * value;
    Json fresh = model_entry(value, spec.unit, is_default ? "default: the measurements do not show it" : source);
    Json& entry = stored["parameters"][spec.name];
    if (entry.is_null() || entry["value"] != fresh["value"]) entry = std::move(fresh);
  }
  stored["rows"] = fit.evidence.rows;
  for (const auto& [key, band] :
       {std::pair("band", fit.evidence.band), std::pair("small_band", fit.evidence.small_band)}) {
    stored.erase(key);
    if (band) stored[key] = std::ceil(*band * 1000) / 1000;
  }
  stored["cells"] = Json::array();
  for (const auto& cell : fit.evidence.cells) stored["cells"].push_back(fmt::format("{}", fmt::join(cell, " ")));
  stored.erase("inherited");
  if (fit.evidence.inherited) stored["inherited"] = true;
  stored.erase("correction");
  if (!fit.correction.empty()) stored["correction"] = correction_json(fit.correction, gemm_feature_names());
}

template <class Parameters>
void write_fits(const Fits<Parameters>& fits, std::string_view source, const char* family, Json& section) {
  if (fits.empty()) return;
  Json written = Json::object();
  for (const auto& [kind, fit] : fits) {
    const std::string key = to_string(kind);
    written[key] = std::move(section[family][key]);
    write_fit(fit, source, written[key]);
  }
  section[family] = std::move(written);
}

}  // namespace

KernelModel read_kernel_model(const ModelFile& given) {
  const ModelFile file = whole(given);
  KernelModel model{.gpu = read_gpu(file)};
  const auto section = file.root().find("kernels");
  if (!section) return model;
  section->allow_only({"defaults", "gemm", "attention", "streaming", "cache", "tiled", "xgemm", "counts", "clblast",
                       "named", "sources", "attention_library", "moe", "rows"});
  if (const auto defaults = section->find("defaults")) read_default_efficiencies(*defaults, model);
  model.gemm = read_fits(section->find("gemm"), model.datasheet_gemm);
  model.attention = read_fits(section->find("attention"), AttentionParameters{});
  if (const auto library = section->find("attention_library")) {
    model.usual_library =
        static_cast<AttentionLibrary>(word_among(*library, "attention library", kAttentionLibraryNames));
  }
  model.experts = read_fits(section->find("moe"), ExpertParameters{});
  model.rows = read_fits(section->find("rows"), RowParameters{});
  model.streaming = read_fit(section->find("streaming"), model.streaming.parameters);
  model.tiled = read_fit(section->find("tiled"), TiledParameters{});
  model.xgemm = read_fit(section->find("xgemm"), XgemmParameters{});
  model.counts = read_fit(section->find("counts"), CountParameters{});
  if (const auto cache = section->find("cache")) {
    if (cache->text() != "cold" && cache->text() != "warm") fail_at(cache->place(), "must be cold or warm");
    model.usual_cache = cache->text() == "warm" ? CacheState::warm : CacheState::cold;
  }
  if (const auto parameters = section->find("clblast")) read_tuning_parameters(*parameters, model);
  for (const auto& kernel : section->items_under("named")) model.named.push_back(read_stored_kernel(kernel));
  return model;
}

std::shared_ptr<const KernelModel> cached_kernel_model(const ModelFile& model) {
  constexpr std::size_t most_kept = 16;
  thread_local std::deque<std::pair<ModelFile, std::shared_ptr<const KernelModel>>> known;
  for (const auto& [file, kernels] : known) {
    const bool same = file.document == model.document || *file.document == *model.document;
    if (same && file.deferred == model.deferred) return kernels;
  }
  if (known.size() == most_kept) known.pop_front();
  return known.emplace_back(model, std::make_shared<const KernelModel>(read_kernel_model(model))).second;
}

void mark_inherited(KernelModel& model) {
  const auto mark = [](auto&... fits) { ((fits.evidence.inherited = true), ...); };
  mark(model.streaming, model.tiled, model.xgemm, model.counts);
  for (auto& entry : model.gemm) mark(entry.second);
  for (auto& entry : model.attention) mark(entry.second);
  for (auto& entry : model.experts) mark(entry.second);
  for (auto& entry : model.rows) mark(entry.second);
}

void write_kernel_model(const KernelModel& model, std::string_view source, Json& section) {
  write_fits(model.gemm, source, "gemm", section);
  write_fits(model.attention, source, "attention", section);
  if (section.contains("attention_library")) section.erase("attention_library");
  if (model.usual_library) section["attention_library"] = name_of(*model.usual_library);
  write_fits(model.experts, source, "moe", section);
  write_fits(model.rows, source, "rows", section);
  if (model.streaming.evidence.rows > 0) {
    write_fit(model.streaming, source, section["streaming"]);
    section["cache"] = name_of(model.usual_cache);
  }
  if (model.tiled.evidence.rows > 0) write_fit(model.tiled, source, section["tiled"]);
  if (model.xgemm.evidence.rows > 0) write_fit(model.xgemm, source, section["xgemm"]);
  if (model.counts.evidence.rows > 0) write_fit(model.counts, source, section["counts"]);
  for (const auto& [kernel, precisions] : model.clblast) {
    for (const auto& [precision, parameters] : precisions)
      section["clblast"][kernel][std::to_string(precision)] = parameters;
  }
  if (!model.named.empty()) section["named"] = Json::array();
  for (const auto& kernel : model.named) section["named"].push_back(stored_kernel_json(kernel));
}

}  // namespace ringcast
