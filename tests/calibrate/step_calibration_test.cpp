#include "sim/calibrate/calibrate.h"
#include "sim/core/text.h"
#include "tests/steps/steps.h"

namespace ringcast::test {
namespace {

const std::string kStepHeader =
    "nodes,framework,layers,hidden,ffn,heads,kv_heads,vocab,seq,sharding,global_batch,time_ms\n";

Json training(int nodes) {
  return llama({{"framework", "megatron"},
                {"layers", 8},
                {"seq", 8192},
                {"sharding", "optimizer"},
                {"global_batch", 32 * nodes}});
}

// On a site whose GEMMs take 18% longer, and whose other kernels take 30% longer.
Duration true_time(int nodes) {
  const System system({.topology = "mi300x-8", .nodes = std::to_string(nodes)});
  Transformer model = transformer_of(training(nodes), 8 * nodes);
  model.framework.terms.matrix_factor *= 1.18;
  model.framework.terms.pass_factor *= 1.3;
  return predict_transformer(system, model).time;
}

std::string step_line(double ms) {
  return fmt::format("1,megatron,8,4096,14336,32,8,128256,8192,optimizer,32,{:.1f}\n", ms);
}

Calibration calibrate_on_steps(const std::string& text) {
  return calibrate(
      {.files = {scratch_file("steps.csv", text)}, .topology = "mi300x-8", .output = scratch_path("site.json")});
}

TEST(WhatDoMeasuredStepsCorrect, OneRunOnEightGpusThePredictionFor512) {
  const Calibration fit = calibrate_on_steps(kStepHeader + step_line(true_time(1).us() / 1e3));
  EXPECT_GT(fit.fits.at(0).before->mean, 0.14);
  EXPECT_LT(fit.fits.at(0).in_sample.mean, 0.02);
  const StepResult before = transformer_on({.topology = "mi300x-8", .nodes = "64"}, training(64));
  const StepResult after = transformer_on({.topology = "mi300x-8", .nodes = "64", .model = fit.output}, training(64));
  const Duration truth = true_time(64);
  EXPECT_LT(before.time / truth, 0.87);
  EXPECT_NEAR(after.time / truth, 1, 0.03);
  EXPECT_THAT(after.trust.reason, HasSubstr("site"));

  const SystemOptions site{.topology = "mi300x-8", .model = fit.output};
  EXPECT_LT(transformer_on(site, training(1)).trust.band,
            transformer_on({.topology = "mi300x-8"}, training(1)).trust.band);
  EXPECT_EQ(llama_on(site, {{"layers", 2}}).time, llama_on({.topology = "mi300x-8"}, {{"layers", 2}}).time);
}

TEST(WhatDoMeasuredStepsCorrect, NotTheBandOfAStepThatTheFitCannotReach) {
  const Duration measured = true_time(1) * 2.3;
  const Calibration fit = calibrate_on_steps(kStepHeader + step_line(measured.us() / 1e3));
  const StepResult step = transformer_on({.topology = "mi300x-8", .model = fit.output}, training(1));
  EXPECT_THAT(join(fit.warnings, ""), HasSubstr("it will not carry over"));
  EXPECT_NE(step.trust.basis, Basis::calibrated);
  EXPECT_GT(step.time * step.trust.high(), measured * 0.999);
}

TEST(WhatDoMeasuredStepsCorrect, TheSameFromASpreadsheetsFile) {
  const std::string clean = kStepHeader + step_line(1500.5);
  std::string saved = "Our steps\r\n\r\n" + upper(clean);
  std::ranges::replace(saved, ',', ';');
  std::ranges::replace(saved, '.', ',');
  EXPECT_EQ(calibrate_on_steps(saved).notes, calibrate_on_steps(clean).notes);
}

TEST(WhichMeasuredStepsAreRefused, ThoseThatCannotBeRight) {
  const auto error = [](const std::string& text) { return error_of([&] { calibrate_on_steps(text); }); };
  EXPECT_THAT(error(kStepHeader + step_line(1.5)),
              testing::AllOf(HasSubstr("steps.csv:2"), HasSubstr("check the unit")));
  EXPECT_THAT(error(kStepHeader + step_line(0)), HasSubstr("time_ms must be above zero"));
  EXPECT_THAT(error("layers,hiden,time_s\n2,64,1\n"), HasSubstr("did you mean 'hidden'"));
  EXPECT_THAT(error("# version: 2\n" + kStepHeader + step_line(1500)), HasSubstr("version"));
  EXPECT_THAT(error("topology," + kStepHeader + "mi300x-8," + step_line(1500) + "h100-8," + step_line(1500)),
              HasSubstr("each kind of GPU by itself"));
}

}  // namespace
}  // namespace ringcast::test
