#include "sim/api/tune_into.h"

#include <set>

#include "sim/core/files.h"

namespace ringcast {

Tuning tune_into(const TuningFiles& files, TuningRequest request) {
  const auto& [tuner, conf, plan, commands] = files;
  if (!request.workload.empty() && !(request.measured.empty() && (conf + plan + commands).empty()))
    fail("--conf, --plan, --commands and --measured are for collectives by size; with --workload, time the job itself");
  std::vector<std::string> kept = input_files(request.system);
  kept.insert(kept.end(), request.measured.begin(), request.measured.end());
  kept.push_back(request.workload);
  if (!request.system.ranks.empty() && !(plan + commands).empty())
    fail("a measurement cannot leave out ranks; choose them with --nodes and --gpus");
  std::set<std::filesystem::path> outputs;
  for (const std::string& output : {tuner, conf, plan, commands}) {
    refuse_to_replace(output, kept);
    if (!output.empty() && !outputs.insert(std::filesystem::absolute(output).lexically_normal()).second)
      fail_at({output}, "is given for two outputs");
  }
  request.wants_variables = !conf.empty();
  Tuning tuning = tune(request);
  if (!tuner.empty()) write_file(tuner, tuner_file(tuning));
  if (!conf.empty() && !(tuning.variables.empty() && std::filesystem::exists(conf)))
    write_file(conf, conf_file(tuning));
  if (!plan.empty()) write_file(plan, plan_text({tuning.plan.begin(), tuning.plan.end()}));
  if (!commands.empty()) write_file(commands, tests_script(tuning));
  return tuning;
}

}  // namespace ringcast
