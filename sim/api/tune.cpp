#include "include/ringcast/tune.h"

#include "sim/api/specs.h"
#include "sim/api/tune_into.h"
#include "sim/report/text/tuning_report.h"

namespace ringcast {
namespace {

CallSetting setting_of(const Choice& choice, Duration time) {
  return {std::string(name_of(choice.algorithm)), std::string(name_of(choice.protocol)), choice.channels, time.us()};
}

}  // namespace

TuningAdvice v1::tune_settings(const SystemSpec& system, const TuneSpec& spec) {
  return with_public_errors([&] {
    TuningRequest request{.system = options_of(system),
                          .sizes = sizes_of(spec.bytes),
                          .workload = spec.workload,
                          .measured = spec.measured};
    std::ranges::transform(spec.collectives, std::back_inserter(request.collectives), parse_collective);
    if (!spec.dtype.empty()) request.type = parse_data_type(spec.dtype);
    if (!spec.within.empty()) request.tolerance = parse_share(spec.within);
    const TuningFiles files{spec.output, spec.conf, spec.plan, spec.commands};
    const Tuning tuning = tune_into(files, request);
    TuningAdvice advice{{}, tuner_file(tuning), tuning.warnings, tuning_report(tuning, files, Format::json)};
    for (const TunedCall& call : tuning.results) {
      advice.results.push_back({std::string(name_of(call.collective)), static_cast<std::uint64_t>(call.size.value),
                                call.ranks, setting_of(call.advised, call.time),
                                setting_of(call.usual, call.default_time), call.changed, call.measured});
    }
    return advice;
  });
}

}  // namespace ringcast
