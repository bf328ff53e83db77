#include "sim/report/text/tuning_files.h"

#include <fmt/format.h>

#include "sim/core/text.h"

namespace ringcast {
namespace {

// The plugins read 255 characters at a time, and would take the rest of a longer comment for a rule.
constexpr std::size_t kLongestComment = 200;

std::string heading_of(const Tuning& tuning) {
  return "# " +
         printable(fmt::format("ringcast tune, for {} on {}", tuning.library, tuning.description))
             .substr(0, kLongestComment) +
         "\n";
}

}  // namespace

std::string_view name_of(TunedRule::Basis basis) {
  constexpr std::array<std::string_view, 4> kNames{"predicted", "measured", "as the default", "for other groups"};
  return kNames.at(static_cast<std::size_t>(basis));
}

std::string gain_text(const TunedRule& rule) {
  const auto percent = [](double share) { return fmt::format("{:.{}f}%", 100 * share, share < 0.095 ? 1 : 0); };
  const std::string least = percent(rule.least_gain), most = percent(rule.most_gain);
  return least == most ? least : least + " to " + most;
}

// A comment has a line of its own, since the plugins know no other kind.
std::string tuner_file(const Tuning& tuning) {
  std::string text = heading_of(tuning) +
                     "# collective,min_bytes,max_bytes,algorithm,protocol,channels,nodes,ranks,pipelined,registered\n";
  if (tuning.rules.empty()) return text + "# No setting beats the defaults: deploy neither this file nor the plugin.\n";
  std::optional<TunedRule::Basis> last;
  for (const TunedRule& rule : tuning.rules) {
    if (rule.basis <= TunedRule::Basis::measured) {
      text += fmt::format("# {}: saves {}{}\n", name_of(rule.basis), gain_text(rule),
                          tuning.step_times ? " of the step" : "");
    } else if (std::exchange(last, rule.basis) != rule.basis) {
      text +=
          fmt::format("# {}, as the plugin gives one channel to a call without a rule; 0 is the library's own count\n",
                      name_of(rule.basis));
    }
    text += tuner_line(rule) + "\n";
  }
  return text;
}

std::string conf_file(const Tuning& tuning) {
  std::string text = heading_of(tuning);
  for (const std::string& variable : tuning.variables) text += variable + "\n";
  return text;
}

// Each log opens with the variables that it ran under, which is how it is known again.
std::string tests_script(const Tuning& tuning) {
  std::string text = "#!/bin/sh\n" + heading_of(tuning);
  if (tuning.plan.empty()) return text + "# No comparison is still in doubt.\n";
  const CallPoint& first = tuning.plan[0];
  const bool is_single = first.launch == Launch::single_process;
  text += fmt::format(
      "# TESTS is the folder of the *_perf programs. LAUNCH starts one process on each {}.\n"
      ": \"${{TESTS:=.}}\" \"${{LAUNCH:=mpirun -np {} --map-by ppr:{}:node}}\" \"${{LOGS:=tune-logs}}\"\n"
      "mkdir -p \"$LOGS\"\n"
      "measure() {{\n"
      "  log=$LOGS/$1; shift\n"
      "  {{ echo \"export $*\"; $LAUNCH env NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=ENV \"$@\"; }} >>\"$log\" 2>&1\n"
      "}}\n",
      is_single ? "node" : "GPU", first.nodes * (is_single ? 1 : first.gpus), is_single ? 1 : first.gpus);
  const bool is_rccl = tuning.library.starts_with("rccl");
  const std::string_view fp8 = is_rccl ? "fp8_e4m3" : "f8e4m3";
  const std::string visible = first.devices.empty() ? ""
                                                    : fmt::format("{}_VISIBLE_DEVICES={} ", is_rccl ? "HIP" : "CUDA",
                                                                  fmt::join(first.devices, ","));
  for (const CallPoint& point : tuning.plan) {
    std::string variables, name = fmt::format("{}-{:.0f}", name_of(point.collective), point.size.value);
    for (const std::string& variable : point.env) {
      variables += shell_quoted(variable) + " ";
      if (variable.starts_with("NCCL_ALGO=") || variable.starts_with("NCCL_PROTO=") ||
          variable.starts_with("NCCL_MAX_NCHANNELS="))
        name += "-" + lower(variable.substr(variable.find('=') + 1));
    }
    text += fmt::format(
        "measure {} {}{}\"$TESTS/{}_perf\" -b {:.0f} -e {:.0f} -g {} -d {}{}\n", shell_quoted(name + ".log"), visible,
        variables, name_of(point.collective), point.size.value, point.size.value, is_single ? point.gpus : 1,
        point.dtype == DataType::fp8 ? fp8 : name_in_tests(point.dtype), point.launch == Launch::graph ? " -G 1" : "");
  }
  return text;
}

}  // namespace ringcast
