#include "include/ringcast/calibrate.h"

#include "sim/api/specs.h"
#include "sim/report/text/calibration_report.h"

namespace ringcast {

FittedModel v1::calibrate_model(const SystemSpec& system, const CalibrateSpec& spec) {
  return with_public_errors([&] {
    CalibrationRequest request = calibration_of(options_of(system));
    request.files = spec.files;
    request.output = spec.output;
    request.collective = spec.collective;
    request.gpu_only = spec.gpu_only;
    const Calibration calibration = calibrate(request);
    FittedModel model{{}, calibration.warnings, calibration_report(calibration, Format::json)};
    const auto mean = [](const std::optional<FitErrors>& errors) {
      return errors ? std::optional(errors->mean) : std::nullopt;
    };
    for (const FitSummary& fit : calibration.fits)
      model.fits.push_back({fit.name, fit.rows, fit.in_sample.mean, mean(fit.held_out), mean(fit.before)});
    return model;
  });
}

}  // namespace ringcast
