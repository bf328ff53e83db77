// Measurements and a base model in, a fitted model out. Each part rewrites its own section of the model document, and
// every other section is kept.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/core/what_if.h"
#include "sim/device/model_file.h"
#include "sim/measure/measurements.h"
#include "sim/predict/system_options.h"

namespace ringcast {

struct CalibrationRequest {
  std::vector<std::string> files;
  std::string model;             // the base; empty for the GPU that the measurements name
  std::string topology;          // of the measured machine; may be empty
  std::vector<std::string> set;  // how the measured machine differs from the model and the topology
  std::string device;            // the board's name in CLBlast's database; empty for the model's product
  std::string section;           // write only this section, as one file of a model folder; empty for all
  bool drop_named = false;       // keep no profiled kernel by name
  bool gpu_only = false;         // leave the host's and the network's parameters as they are
  std::string output;
  // For collective runs, where their files do not say: the collective, and the options other than those above.
  std::string collective;
  SystemOptions system;
};

// Errors are relative: 0.05 is 5%.
struct FitErrors {
  double mean = 0;
  double median = 0;
  double band = 0;  // covers 90% of the rows
};

struct FitSummary {
  std::string name;  // "gemm bf16"
  std::size_t rows = 0;
  FitErrors in_sample;
  std::optional<FitErrors> held_out;
  std::string method;               // what was held out, or why nothing was
  std::optional<FitErrors> before;  // of the base model, where a part reports it
};

struct Calibration {
  std::string base;
  std::string output;
  std::vector<MeasurementSource> sources;
  std::vector<FitSummary> fits;
  std::vector<std::string> notes;  // what else went into the model
  Warnings warnings;
};

// What each part is given.
struct CalibrationInput {
  CalibrationRequest request;
  Measurements measurements;
  ModelFile base;  // with the what-ifs on `gpu` already in its "gpu" section
  std::vector<WhatIf> what_ifs;
};

// With the topology, the model and the what-ifs of `system`.
CalibrationRequest calibration_of(SystemOptions system);

// Writes `request.output` in one step, and only if everything succeeded.
Calibration calibrate(const CalibrationRequest& request);

// Of relative errors, signed or not.
FitErrors summarise_errors(const std::vector<double>& errors);

}  // namespace ringcast
