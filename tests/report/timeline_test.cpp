#include "sim/predict/collective_timeline.h"
#include "tests/support/support.h"

namespace ringcast::test {
namespace {

struct TimedCalls {
  std::vector<CollectiveResult> results;
  std::vector<TraceSpan> spans;
};

TimedCalls timed_calls(const SystemOptions& options, const CollectiveRequest& request) {
  const System system(options);
  const CollectivePrediction prediction = predict_collective(system, request);
  return {prediction.results, collective_timeline(system, request, prediction)};
}

TEST(DoesATimelineAgreeWithItsPrediction, PhasesFillEachCall) {
  for (const Detail detail : {Detail::stream, Detail::chunk}) {
    for (const Collective collective : {Collective::all_reduce, Collective::alltoall, Collective::broadcast}) {
      const TimedCalls calls =
          timed_calls({"mi300x-8"}, {.collective = collective, .sizes = {kib(4), mib(4)}, .detail = detail});
      Duration now;
      for (const TraceSpan& span : calls.spans) {
        if (span.track != "phases") continue;
        EXPECT_NEAR(span.start.us(), std::exchange(now, span.end).us(), 1e-3);
      }
      EXPECT_NEAR(now.us(), (calls.results[0].time + calls.results[1].time).us(), 1e-3);
    }
  }
}

TEST(DoesATimelineAgreeWithItsPrediction, EachRankSendsItsShareOnItsChannels) {
  // In a ring all-reduce of S bytes on N = 4 ranks, each sends 2 S (N - 1) / N = 1.5 S; a channel takes half of that.
  const TimedCalls calls =
      timed_calls({.topology = "mi300x-8", .gpus = "4", .env = {"NCCL_ALGO=Ring", "NCCL_MAX_NCHANNELS=2"}},
                  {.sizes = {mib(16)}, .detail = Detail::chunk});
  std::map<std::string, double> sent;
  for (const TraceSpan& span : calls.spans) {
    EXPECT_LE(span.end.us(), calls.results[0].time.us() + 1e-3);
    if (span.category == "transfer") sent[span.process + span.track] += std::get<double>(span.arguments[0].second);
  }
  EXPECT_EQ(sent.size(), 4 * 2);
  for (const auto& [track, total] : sent) EXPECT_NEAR(total, mib(12).value, 16) << track;
}

}  // namespace
}  // namespace ringcast::test
