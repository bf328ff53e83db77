#include "fit/parts.h"

#include <cmath>

#include "sim/core/data_folder.h"
#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/device/products.h"

namespace ringcast {
namespace {

// A part that is like no other has a prior this many times as wide as a relative's.
constexpr double kRootSpread = 2;
// A part lists a parameter if the runs take this much from the doubt in its own offset, or move that by this much.
constexpr double kListedIfNarrowed = 0.95, kListedIfMoved = 0.01;

bool is_fitted_for(const CostParameter& parameter, CostHome home) {
  return parameter.home == home && parameter.is_fitted() && parameter.kind != CostParameter::Kind::former;
}

// A site's GPUs are like any others, but its network and its memory may be set up anyhow. That never makes a link
// faster.
Offset offset_of_a_site(const CostParameter& parameter) {
  const bool is_efficiency = parameter.name.ends_with("efficiency");
  const bool may_be_far = parameter.home == CostHome::network || parameter.name == "socket_efficiency" ||
                          parameter.name == "host_memory_efficiency";
  if (!may_be_far || parameter.kind == CostParameter::Kind::of_part)
    return {parameter.site_spread, Offset::Far::never, false};
  return {parameter.site_spread, is_efficiency ? Offset::Far::below : Offset::Far::either_way};
}

}  // namespace

const Json* Parts::Part::own_prior(const CostParameter& parameter) const {
  const auto entry = section()["parameters"].find(parameter.name);
  const bool has =
      entry != section()["parameters"].end() && (entry->contains("prior") || (*entry)["source"] != "fitted");
  return has ? &*entry : nullptr;
}

Parts::Parts() {
  for (const std::string& name : shipped_model_names()) {
    const auto product = find_product(name);
    const std::string arch = product ? product->parent_path().parent_path().filename().string() : name;
    read(name, "models/" + arch + (product ? "/products/" + name + ".json" : "/collectives.json"), CostHome::gpu,
         product ? arch : "");
  }
  for (const auto& [folder, home] :
       {std::pair("facts/hosts/", CostHome::host), {"facts/networks/", CostHome::network}}) {
    for (const std::string& name : shipped_names(folder)) read(name, folder + name + ".json", home, "");
  }
}

// A product without collectives of its own is its architecture.
void Parts::read(const std::string& name, const std::filesystem::path& file, CostHome home, const std::string& parent) {
  Part part{file, home, parse_json(read_text(data_path(file)), file)};
  if (home == CostHome::gpu && !part.document.contains("collectives")) return;
  (home == CostHome::gpu ? part.document["collectives"] : part.document).emplace("parameters", Json::object());
  part.parent = part.section().value("like", parent);
  parts_[name] = std::move(part);
}

// A network's own prior is no multiple of its relative's, as a GPU's is, so its line starts there.
std::vector<std::pair<std::string, double>> Parts::line_of(const std::string& name,
                                                           const CostParameter& parameter) const {
  const Part& part = parts_.at(name);
  if (part.parent.empty() || (part.home == CostHome::network && part.own_prior(parameter) != nullptr))
    return {{name, parameter.kin_spread * kRootSpread}};
  auto line = line_of(part.parent, parameter);
  line.emplace_back(name, parameter.kin_spread);
  return line;
}

double Parts::prior_of(const Part& part, const CostParameter& parameter) const {
  const Json* entry = part.own_prior(parameter);
  return entry == nullptr ? prior_of(parts_.at(part.parent), parameter)
                          : entry->value("prior", (*entry)["value"].get<double>());
}

FittedSystem Parts::with_offsets(SampledSystem& samples, std::map<const CostParameter*, int>& site) {
  const NodeModel& node = samples.node();
  const std::string gpu = parts_.contains(node.file.name) ? node.file.name : node.file.arch();
  for (const SampledSystem::Series& series : samples.series) {
    Json& listed = parts_.at(gpu).series;
    if (const Json entry = series_json(*series.coverage); std::ranges::count(listed, entry) == 0)
      listed.push_back(entry);
  }
  const auto offset_in = [&](std::map<const CostParameter*, int>& known, const CostParameter& parameter, Offset prior) {
    if (known.try_emplace(&parameter, offsets_.size()).second) offsets_.push_back(prior);
    return known[&parameter];
  };
  FittedSystem system{&samples, node.costs};
  for (const std::string& name : {gpu, node.host.name, node.network.name}) {
    for (const CostParameter& parameter : cost_parameters()) {
      if (!is_fitted_for(parameter, parts_.at(name).home) || prior_of(parts_.at(name), parameter) == 0) continue;
      parameter.set(system.prior, prior_of(parts_.at(name), parameter));
      std::vector<int>& own = system.offsets[&parameter];
      for (const auto& [each, spread] : line_of(name, parameter))
        own.push_back(offset_in(parts_.at(each).offsets, parameter, {spread}));
      own.push_back(offset_in(site, parameter, offset_of_a_site(parameter)));
    }
  }
  return system;
}

// Nothing if the part knows no more than the one that it is like.
std::optional<Json> Parts::fitted_entry(const std::string& name, const CostParameter& parameter,
                                        const FittedOffsets& fit) const {
  const Part& part = parts_.at(name);
  const Json* own = part.own_prior(parameter);
  const double prior = prior_of(part, parameter);
  if (prior == 0) return own == nullptr ? std::nullopt : std::optional(*own);
  const auto offset = part.offsets.find(&parameter);
  const bool is_informed = offset != part.offsets.end() && (std::sqrt(fit.covariance(offset->second, offset->second)) <
                                                                kListedIfNarrowed * offsets_[offset->second].spread ||
                                                            std::abs(fit.values[offset->second]) > kListedIfMoved);
  if (own == nullptr && !is_informed) return std::nullopt;

  std::vector<int> line;
  double variance = parameter.site_spread * parameter.site_spread;
  for (const auto& [each, spread] : line_of(name, parameter)) {
    if (parts_.at(each).offsets.contains(&parameter)) {
      line.push_back(parts_.at(each).offsets.at(&parameter));
    } else {
      variance += spread * spread;
    }
  }
  const double value = std::clamp(prior * std::exp(fit.values(line).sum()), parameter.least, parameter.most);
  const bool is_its_prior = !is_informed && std::abs(std::log(value / prior)) < kListedIfMoved;
  const std::string basis = own == nullptr ? "" : own->value("prior_source", own->value("source", ""));
  Json entry =
      cost_entry(parameter, {is_its_prior ? prior : value, std::sqrt(variance + fit.covariance(line, line).sum())},
                 is_its_prior ? basis : "fitted");
  if (own != nullptr && !is_its_prior) entry.update({{"prior", prior}, {"prior_source", basis}});
  return entry;
}

std::vector<std::string> Parts::write(const FittedOffsets& fit, const std::filesystem::path& root) const {
  std::vector<std::string> at_bounds;
  for (const auto& [name, part] : parts_) {
    Json parameters = Json::object();
    for (const CostParameter& parameter : cost_parameters()) {
      if (!is_fitted_for(parameter, part.home)) {
        if (const Json* given = part.own_prior(parameter)) parameters[parameter.name] = *given;
      } else if (auto entry = fitted_entry(name, parameter, fit)) {
        const double value = (*entry)["value"];
        if (value > 0 && parameter.is_at_a_bound(value)) {
          (*entry)["note"] = "at a bound of the fit";
          at_bounds.push_back(fmt::format("{} of {} is at a bound, {:g}", parameter.name, name, value));
        }
        parameters[parameter.name] = *entry;
      }
    }
    Json document = part.document;
    Json& section = part.home == CostHome::gpu ? document["collectives"] : document;
    section["parameters"] = parameters;
    section.erase("calibration");
    if (!part.series.empty()) section["calibration"] = {{"series", part.series}};
    write_file(root / part.file, model_text(document));
  }
  return at_bounds;
}

}  // namespace ringcast
