// The JSON of one CLBlast tuner run: one problem size, and a time for each set of parameters. The times are
// milliseconds on the host's clock, so they include the launch and the wait.
#include <nlohmann/json.hpp>

#include "sim/core/text.h"
#include "sim/measure/kernels/clblast_names.h"
#include "sim/measure/kernels/kernel_readers.h"

namespace ringcast {
namespace {

// The tuner writes its numbers as strings.
std::int64_t tuner_number(const JsonView& run, const std::string& key) {
  return parse_word(run[key], [&](const auto& text) { return parse_integer(text, key, 1, std::int64_t{1} << 40); });
}

Clblast tuned_problem(const JsonView& run, const ClblastKernelNames& names, int precision) {
  Clblast kernel{.dtype = at_place(run.place(), [&] { return clblast_data_type(precision); }),
                 .cache = CacheState::warm};
  while (&clblast_kernel_of(kernel.routine) != &names)
    kernel.routine = static_cast<Clblast::Routine>(static_cast<int>(kernel.routine) + 1);
  const bool vector = kernel.routine == Clblast::Routine::xaxpy;
  kernel.m = tuner_number(run, vector ? "arg_n" : "arg_m");
  if (!vector) kernel.n = tuner_number(run, "arg_n");
  if (names.kernel.starts_with("xgemm")) kernel.k = tuner_number(run, "arg_k");
  return kernel;
}

}  // namespace

bool is_clblast_tuner_json(const InputFile& file) { return contains(opening_of(file), "\"kernel_family\""); }

void read_clblast_tuner_json(const InputFile& file, Measurements& into) {
  const Json document = parse_json(file.text, file.name());
  const JsonView run(document, file.name());
  const std::string family = run["kernel_family"].text();
  const ClblastKernelNames* names = find_clblast_kernel(family);
  if (!names || names->kernel == "gemm_routine") {
    warn(into.warnings, "{}: CLBlast's {} is not a kernel that ringcast prices", file.name(), family);
    return;
  }
  ClblastEntry best{.kernel = names->kernel,
                    .precision = static_cast<int>(tuner_number(run, "precision")),
                    .vendor = run["clblast_device_vendor"].text(),
                    .device_type = run["clblast_device_type"].text(),
                    .arch = run["clblast_device_architecture"].text(),
                    .device = run["clblast_device_name"].text()};
  const bool names_arch = best.device_type == "GPU" && !best.arch.empty();
  const MeasuredOn gpu = names_arch ? MeasuredOn{plain_arch(best.arch)} : MeasuredOn{.product = best.device};
  const Clblast problem = tuned_problem(run, *names, best.precision);

  std::optional<Duration> least;
  LeftOutRows left_out;
  for (const auto& result : run["results"].items()) {
    const Duration time = microseconds(result["time"].number() * 1e3);
    if (time <= Duration{}) {
      left_out.add("without a time above zero");
      continue;
    }
    Clblast kernel = problem;
    for (const auto& parameter : names->parameters) {
      const auto value = result["parameters"].find(parameter.first);
      if (value) kernel.parameters[parameter.first] = static_cast<int>(value->integer(0, 1 << 16));
    }
    add_timing({kernel, time, gpu, {file.name()}}, into);
    if (!least || time < *least) std::tie(least, best.parameters) = std::pair(time, kernel.parameters);
  }
  left_out.report(file.name(), into.warnings);
  if (least) into.clblast.push_back(best);
}

}  // namespace ringcast
