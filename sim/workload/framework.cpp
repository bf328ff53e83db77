#include "sim/workload/framework.h"

#include "sim/core/facts.h"
#include "sim/device/model_file.h"

namespace ringcast {

Framework load_framework(const std::string& name) {
  const Fact& fact = load_fact("frameworks", name);
  const JsonView root = fact.root();
  root.allow_only({"version", "like", "note", "fuses", "overlaps", "eager_slowdown", "host_time_per_kernel"});
  root["fuses"].allow_only({"gated_activation"});
  root["overlaps"].allow_only({"tensor_backward"});
  return {fact.name, root["fuses"]["gated_activation"].boolean(), root["overlaps"]["tensor_backward"].boolean(),
          model_number(root["eager_slowdown"], "ratio"),
          microseconds(model_number(root["host_time_per_kernel"], "us"))};
}

Framework default_framework() { return load_framework(default_fact("framework")); }

}  // namespace ringcast
