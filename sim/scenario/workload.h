// A scenario's "workload", read and ready to run. A new kind is one reader, and one line in workload.cpp's table.
#pragma once

#include <filesystem>
#include <functional>

#include "sim/measure/kernels/kernel_shapes.h"
#include "sim/predict/collectives.h"
#include "sim/predict/step.h"
#include "sim/scenario/result.h"

namespace ringcast {

// The files that a point names. A resumed sweep starts afresh if one of them has changed.
struct InputFiles {
  std::filesystem::path folder;  // the scenario's
  std::vector<std::string> paths;

  // Notes a path given relative to the scenario, and returns it as it can be opened.
  std::string add(const std::string& relative);
};

using StepPredictor = std::function<StepResult(const System&)>;

struct PointWorkload {
  std::string kind;
  std::variant<std::monostate, CollectiveRequest, std::vector<KernelShape>, StepPredictor>
      request;  // none for several jobs
  // An InputError from it fails this point alone. `in_sweep` tells whether the scenario has a sweep, where a layout
  // that cannot work is an infeasible result and not a mistake.
  std::function<PointOutcome(const SystemOptions& system, bool in_sweep)> run;
};

// An InputError from reading is a mistake in the file, and stops the whole scenario before anything runs.
PointWorkload read_workload(const JsonView& workload, InputFiles& files);
std::vector<std::string> workload_kinds();

// The readers. Each gets the value under its kind's key.
PointWorkload read_collective_workload(const JsonView& value, InputFiles& files);
PointWorkload read_kernel_workload(const JsonView& value, InputFiles& files);
PointWorkload read_ops_workload(const JsonView& value, InputFiles& files);
PointWorkload read_transformer_workload(const JsonView& value, InputFiles& files);
PointWorkload read_trace_workload(const JsonView& value, InputFiles& files);
PointWorkload read_jobs_workload(const JsonView& value, InputFiles& files);

// The value of a "kernel" workload.
std::vector<KernelShape> read_kernel_list(const JsonView& value, InputFiles& files, Warnings& warnings);
// The "sizes" of a "collective" workload: a list, one size, or {"from", "to", "factor"}.
std::vector<Bytes> read_workload_sizes(const JsonView& collective);

// Those of the results of a "collective" workload, such as "1 GiB".
std::vector<std::string> size_labels_in(const JsonView& collective);

// The fields nodes, gpus (on each node) and ranks, with which a result on that system starts; and for a generated
// network, switches and cables.
Fields system_fields(const System& system);

// The fields alone_us and slowdown_percent.
void add_slowdown(Duration alone, Result& result);

// The field held_time_us, if the result has a flip.
void add_held_time(Result& result);

// A text or a number, or a list of them.
std::vector<std::string> texts_in(const JsonView& value);

}  // namespace ringcast
