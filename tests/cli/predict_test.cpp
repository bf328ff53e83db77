#include <nlohmann/json.hpp>

#include "sim/core/data_folder.h"
#include "sim/core/files.h"
#include "sim/core/json.h"
#include "sim/core/text.h"
#include "tests/support/machines.h"

namespace ringcast::test {
namespace {

void expect_one_line_refusal(const std::vector<std::string>& arguments, const std::string& cause) {
  const Outcome outcome = run_ringcast(arguments);
  EXPECT_EQ(outcome.status, 2) << cause;
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, HasSubstr(cause));
  EXPECT_EQ(split_lines(outcome.err).size(), 1U) << outcome.err;
}

std::string mesh_with(const std::string& old_text, const std::string& new_text) {
  std::string text = read_text(source_path("topologies/mi300x-8.xml"));
  for (auto at = text.find(old_text); at != std::string::npos; at = text.find(old_text, at + new_text.size())) {
    text.replace(at, old_text.size(), new_text);
  }
  return scratch_file("changed.xml", text).string();
}

}  // namespace

TEST(DoesPredictRun, EveryCollectiveOnEveryShippedTopology) {
  for (const std::string& topology : shipped_names("topologies")) {
    for (const std::string_view collective : kCollectiveNames) {
      const Outcome outcome = run_ringcast(
          {"predict", std::string(collective), "--topology", topology, "--sizes", "0,1000,1G", "--format", "csv"});
      EXPECT_EQ(outcome.err.empty(), topology != "mi250x-8") << outcome.err;
      EXPECT_EQ(split_lines(outcome.out).size(), 4U) << topology << " " << collective;
    }
  }
}

TEST(DoesPredictRun, WithEveryShippedModel) {
  for (const std::string& model : shipped_names("models")) {
    EXPECT_EQ(
        run_ringcast({"predict", "all_reduce", "--topology", "rx6800xt-4", "--model", model, "--sizes", "1M"}).status,
        0)
        << model;
  }
}

TEST(DoesPredictRun, WithAWarningWhereTheLibraryDoesWorse) {
  EXPECT_THAT(run_ringcast({"predict", "all_reduce", "--topology", "mi355x-8", "--gpus", "5"}).err,
              HasSubstr("RCCL is known to do worse"));
}

TEST(DoesBadInputGetOneLine, FromPredict) {
  const auto on_mesh = [](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"predict", "all_reduce", "--topology", "mi300x-8"});
    return arguments;
  };
  expect_one_line_refusal(on_mesh({"--sizes", "4Q"}), "'4Q' is not a size");
  expect_one_line_refusal(on_mesh({"--gpus", "0,9"}), "from 0 to 7");
  expect_one_line_refusal(on_mesh({"--nodes", "100000"}), "past the limit of 65536");
  expect_one_line_refusal(on_mesh({"--nodes", "128", "--detail", "chunk"}), "past the limit of 4 million");
  expect_one_line_refusal(on_mesh({"--library", "nccl-2.29"}), "does not run on this GPU");
  expect_one_line_refusal(on_mesh({"--frobnicate"}), "--frobnicate");
  expect_one_line_refusal({"predikt"}, "did you mean 'predict'");
  expect_one_line_refusal({"predict", "all_reduce", "--topology", "absent.xml"}, "absent.xml: cannot read");
}

TEST(DoesTextStayText, InADrawing) {
  const Outcome outcome = run_ringcast({"topo", mesh_with("ib0", "a&quot;];x[y=\\"), "--format", "dot"});
  EXPECT_THAT(outcome.out, HasSubstr(R"(label="nic0 a\"];x[y=\\ 400 Gb/s)"));
}

TEST(DoesPredictGiveABand, AWiderOneWhereNothingLikeItWasMeasured) {
  const auto band = [](const std::string& options) {
    const Outcome run = run_shell("ringcast predict all_reduce --format json --sizes 1G --topology mi300x-8 " + options,
                                  scratch_path(""));
    const Json result = Json::parse(run.out)["results"][0];
    const double time = result["time_us"], low = result["low_us"], high = result["high_us"];
    EXPECT_NEAR(result["band"].get<double>(), std::max(high - time, time - low) / time, 1e-4);
    return result["band"].get<double>();
  };
  EXPECT_GT(band("--set gpu0-gpu1.bandwidth=50%"), band(""));
  for (const char* options : {"--set gpu0-gpu1.state=down", "--gpus 6", "--env NCCL_MAX_NCHANNELS=8", "--model sm90"}) {
    EXPECT_GT(band(options), 2 * band("")) << options;
  }
}

TEST(DoesBadInputGetOneLine, FromASignedPercentage) {
  const Outcome run = run_ringcast({"predict", "all_reduce", "--topology", "mi300x-8", "--set", "xgmi.bandwidth=+10%"});
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("write 110%"));
}

TEST(IsAnInputKept, WhenItIsNamedAsTheOutput) {
  const std::string dump = read_text(source_path("topologies/mi300x-8.xml"));
  const std::string path = scratch_file("own.xml", dump);
  EXPECT_EQ(run_ringcast({"topo", path, "--html", path}).status, 2);
  EXPECT_EQ(run_ringcast({"predict", "all_reduce", "--topology", path, "--html", path}).status, 2);
  EXPECT_EQ(read_text(path), dump);
}

TEST(AreShapesRead, WithAWarningForAColumnThatIsNot) {
  const Outcome run = run_ringcast({"kernel", "gemm", "--model", "gfx942", "--dtype", "fp8", "--shapes",
                                    scratch_file("batched.csv", "dtype,B,M,N,K\nfp16,16,64,64,64\n")});
  EXPECT_THAT(run.err, testing::AllOf(HasSubstr("if it means batch"), HasSubstr("fp8 given fills only empty cells")));
}

TEST(IsAnInputEverReplaced, NoFileThatDescribesTheSystem) {
  const std::string conf = scratch_file("kept.conf", "NCCL_PROTO=Simple\n");
  for (const char* option : {"--env-file", "--tuner", "--graph", "--msccl"}) {
    EXPECT_THAT(run_ringcast({"predict", "all_reduce", "--topology", "mi300x-8", option, conf, "--html", conf}).err,
                HasSubstr("is both an input and an output"));
  }
  EXPECT_EQ(read_text(conf), "NCCL_PROTO=Simple\n");
}

}  // namespace ringcast::test
