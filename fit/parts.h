// The shipped GPUs, hosts and networks as a family tree of offsets. A parameter of a part is its prior, times an offset
// for the part and one for each part that it is like. So a run informs the relatives of its parts too.
#pragma once

#include <nlohmann/json.hpp>

#include "sim/calibrate/collectives/offset_fit.h"

namespace ringcast {

class Parts {
 public:
  // Reads all the shipped ones.
  Parts();

  // `site` has the offsets that the machine's systems share, and gets any that it lacks.
  FittedSystem with_offsets(SampledSystem& samples, std::map<const CostParameter*, int>& site);
  const std::vector<Offset>& offsets() const { return offsets_; }

  // Rewrites every part's file under `root`, and returns a line for each value that sits on a bound.
  std::vector<std::string> write(const FittedOffsets& fit, const std::filesystem::path& root) const;

 private:
  struct Part {
    std::filesystem::path file;  // in the data folder
    CostHome home = CostHome::gpu;
    Json document;
    std::string parent;
    std::map<const CostParameter*, int> offsets;
    Json series = Json::array();

    const Json& section() const { return home == CostHome::gpu ? document["collectives"] : document; }
    // Its entry for the parameter, if that has a prior of its own.
    const Json* own_prior(const CostParameter& parameter) const;
  };

  void read(const std::string& name, const std::filesystem::path& file, CostHome home, const std::string& parent);
  // The parts whose offsets apply to this one's parameter, each with that offset's spread.
  std::vector<std::pair<std::string, double>> line_of(const std::string& name, const CostParameter& parameter) const;
  double prior_of(const Part& part, const CostParameter& parameter) const;
  std::optional<Json> fitted_entry(const std::string& name, const CostParameter& parameter,
                                   const FittedOffsets& fit) const;

  std::map<std::string, Part> parts_;
  std::vector<Offset> offsets_;
};

}  // namespace ringcast
