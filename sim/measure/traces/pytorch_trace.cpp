// Keeps the GPU's events and the runtime calls, joins them by correlation number, and fills in what a kernel does not
// say of itself from the host operator that launched it.
#include "sim/measure/traces/pytorch_trace.h"

#include <cmath>
#include <map>
#include <numeric>
#include <unordered_map>

#include "sim/core/collective.h"
#include "sim/core/text.h"
#include "sim/measure/torch_type.h"
#include "sim/measure/traces/kernel_names.h"
#include "sim/measure/traces/trace_events.h"

namespace ringcast {
namespace {

constexpr double kLongestEventUs = 1e12;

std::optional<DataType> first_type_in(std::string_view list) {
  const auto words = split(list, "[],");
  return words.empty() ? std::nullopt : torch_type(words[0]);
}

std::vector<std::int64_t> counts_in(std::string_view list) {
  std::vector<std::int64_t> counts;
  for (const std::string& word : split(list, "[], ")) {
    if (const auto count = to_integer(word); count && *count >= 0) counts.push_back(*count);
  }
  return counts;
}

// The dimensions of an operator's n-th input, from "[[2,3],[4]]".
std::vector<std::int64_t> input_shape(std::string_view shapes, std::size_t input) {
  const auto lists = split(shapes, "]");
  return input < lists.size() ? counts_in(lists[input]) : std::vector<std::int64_t>{};
}

std::optional<int> rank_in(const TraceRecord& record, std::string_view key) {
  const double number = record.number(key);
  return number >= 0 && number <= kMostRanks ? std::optional<int>(number) : std::nullopt;
}

// PyTorch cuts a long list short with "...", so that one is continued at its stride.
std::vector<int> members_in(std::string_view list, std::optional<int> size) {
  std::vector<int> members;
  for (const auto rank : counts_in(list)) members.push_back(std::min<std::int64_t>(rank, kMostRanks));
  if (!contains(list, "...") || !size || members.size() < 2) return members;
  members.resize(std::max(2, *size));
  for (std::size_t i = 2; i < members.size(); ++i)
    members[i] = std::clamp(members[i - 1] + members[1] - members[0], 0, kMostRanks);
  return members;
}

TracedCall described_call(const TraceRecord& event) {
  TracedCall call{.name = std::string(event["Collective name"]),
                  .group = std::string(event["Process Group Name"]),
                  .members = members_in(event["Process Group Ranks"], rank_in(event, "Group size")),
                  .peer = rank_in(event, "Dst Rank") ? rank_in(event, "Dst Rank") : rank_in(event, "Src Rank")};
  const auto type = first_type_in(event["dtype"]);
  const double elements = event.number("In msg nelems");
  if (!type || !(elements >= 0)) return call;
  call.type = *type;
  call.input = elements * size_of(*type);
  // Splits count rows, not elements.
  const auto splits = counts_in(event["In split size"]);
  const double rows = std::accumulate(splits.begin(), splits.end(), 0.0);
  for (const auto count : splits) call.splits.push_back(*call.input * (count / std::max(1.0, rows)));
  return call;
}

// From an annotation such as nccl:all_reduce, whose first input is the rank's buffer.
TracedCall annotated_call(const TraceRecord& event) {
  TracedCall call{.name = std::string(event["name"].substr(event["name"].find(':') + 1))};
  const auto type = first_type_in(event["Input type"]);
  const auto shape = input_shape(event["Input Dims"], 0);
  if (!type || shape.empty()) return call;
  call.type = *type;
  call.input = std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<>()) * size_of(*type);
  return call;
}

std::optional<Gemm> operator_gemm(const TraceRecord& event) {
  const std::size_t first = event["name"] == "aten::addmm" ? 1 : 0;
  const auto a = input_shape(event["Input Dims"], first);
  const auto b = input_shape(event["Input Dims"], first + 1);
  const auto type = first_type_in(event["Input type"]);
  if (!type || a.size() < 2 || a.size() > 3 || a.size() != b.size() || b.back() == 0 ||
      std::count(a.begin(), a.end(), 0) > 0)
    return std::nullopt;
  return Gemm{.dtype = *type, .batch = a.size() == 3 ? a[0] : 1, .m = a[a.size() - 2], .n = b.back(), .k = a.back()};
}

// Host operators of one kind, which do not nest, by thread and start.
template <class Value>
class HostOperators {
 public:
  void add(const HostCall& span, Value value) {
    spans_[{span.thread, span.start.value}] = {span.end, std::move(value)};
  }

  const Value* around(const HostCall& call) const {
    auto found = spans_.upper_bound({call.thread, call.start.value});
    if (found == spans_.begin()) return nullptr;
    --found;
    return found->first.first == call.thread && found->second.first >= call.start ? &found->second.second : nullptr;
  }

 private:
  std::map<std::pair<int, double>, std::pair<Duration, Value>> spans_;
};

class PytorchReader {
 public:
  explicit PytorchReader(const std::string& file) : trace_{.file = file} {}

  void read(std::string_view section, const TraceRecord& record) {
    if (section == "traceEvents") {
      if (record["ph"] == "X") return read_event(record);
      untimed_ += lower(record["cat"]) == "kernel" ? 1 : 0;
    } else if (section == "pg_config") {
      groups_[std::string(record["pg_name"])] = members_in(record["ranks"], std::nullopt);
    } else if (section == "distributedInfo") {
      trace_.rank = rank_in(record, "rank");
      trace_.world_size = rank_in(record, "world_size");
    } else if (trace_.product.empty()) {
      trace_.product = record["name"];
      const bool amd = contains(trace_.product, "AMD") || contains(trace_.product, "Radeon");
      trace_.arch = fmt::format("{}{}{}", amd ? "gfx" : "sm", record["computeMajor"], record["computeMinor"]);
    }
  }

  PytorchTrace finish(Warnings& warnings) {
    if (untimed_ > 0)
      warn(warnings, "{}: skipped {} without \"ph\": \"X\" and a usable ts and dur", trace_.file,
           counted(untimed_, "event"));
    if (devices_.empty()) {
      fail_at({trace_.file},
              "has no GPU kernels; record a PyTorch profiler trace with ProfilerActivity.CUDA among its activities");
    }
    const auto by_count = [](const auto& a, const auto& b) { return a.second.size() < b.second.size(); };
    auto& [device, events] = *std::max_element(devices_.begin(), devices_.end(), by_count);
    if (devices_.size() > 1)
      warn(warnings, "{}: has work on {} GPUs; only the busiest, {}, is replayed", trace_.file, devices_.size(),
           printable(device));
    for (auto& [event, correlation] : events) {
      if (const auto launch = launches_.find(correlation); launch != launches_.end()) event.launch = launch->second;
      if (event.launch) ask_host(trace_.host[*event.launch], event);
      trace_.events.push_back(event);
    }
    for (TracedCall& call : trace_.calls) {
      if (call.members.empty() && groups_.contains(call.group)) call.members = groups_[call.group];
    }
    std::stable_sort(trace_.events.begin(), trace_.events.end(),
                     [](const auto& a, const auto& b) { return a.start < b.start; });
    return std::move(trace_);
  }

 private:
  using Numbers = std::map<std::string, int, std::less<>>;

  static int number_for(std::string_view name, Numbers& known, std::vector<std::string>* names = nullptr) {
    if (const auto found = known.find(name); found != known.end()) return found->second;
    if (names != nullptr) names->emplace_back(name);
    return known.emplace(name, known.size()).first->second;
  }

  std::optional<HostCall> span_of(const TraceRecord& event) {
    const double start = event.number("ts");
    const double length = event.number("dur");
    if (std::isnan(start) || std::isnan(length) || length < 0 || length >= kLongestEventUs ||
        std::abs(start - origin_us_.value_or(start)) > kLongestEventUs) {
      ++untimed_;
      return std::nullopt;
    }
    if (!origin_us_) trace_.origin = microseconds(origin_us_.emplace(start));
    return HostCall{.thread = number_for(event["tid"], threads_),
                    .start = microseconds(start - *origin_us_),
                    .end = microseconds(start - *origin_us_ + length)};
  }

  void read_event(const TraceRecord& event) {
    const std::string category = lower(event["cat"]);
    const std::string_view name = event["name"];
    if (category == "kernel" || category.ends_with("memcpy") || category.ends_with("memset")) {
      if (const auto span = span_of(event)) read_device_event(event, *span, category == "kernel");
    } else if (category.ends_with("runtime") || category.ends_with("driver")) {
      if (const auto span = span_of(event)) read_runtime_call(event, *span);
    } else if (name == "record_param_comms") {
      if (const auto span = span_of(event)) described_.add(*span, described_call(event));
    } else if ((name.starts_with("nccl:") || name.starts_with("rccl:")) && !category.starts_with("gpu")) {
      if (const auto span = span_of(event)) annotated_.add(*span, annotated_call(event));
    } else if (name == "aten::mm" || name == "aten::addmm" || name == "aten::bmm") {
      const auto gemm = operator_gemm(event);
      if (const auto span = gemm ? span_of(event) : std::nullopt) gemms_.add(*span, *gemm);
    }
  }

  void read_device_event(const TraceRecord& record, const HostCall& span, bool is_kernel) {
    const std::string_view name = record["name"];
    DeviceEvent event{
        number_for(name, names_, &trace_.names),
        number_for(record["stream"].empty() ? record["tid"] : record["stream"], streams_, &trace_.streams), span.start,
        span.end, is_kernel};
    if (is_kernel && (communicates(name) || !record["Collective name"].empty())) {
      event.call = trace_.calls.size();
      trace_.calls.push_back(described_call(record));
      trace_.calls.back().by_other_library = !is_of_the_library(name) && trace_.calls.back().name.empty();
    }
    devices_[std::string(record["pid"])].emplace_back(event, to_integer(record["correlation"]).value_or(-1));
  }

  void read_runtime_call(const TraceRecord& event, HostCall call) {
    const std::string_view name = event["name"];
    if (contains(name, "StreamWaitEvent")) call.kind = HostCall::Kind::stream_wait;
    if (contains(name, "Synchronize")) call.kind = HostCall::Kind::synchronise;
    const auto correlation = to_integer(event["correlation"]);
    if (correlation && *correlation >= 0) launches_.try_emplace(*correlation, trace_.host.size());
    trace_.host.push_back(call);
  }

  void ask_host(const HostCall& launch, DeviceEvent& event) {
    if (const Gemm* gemm = gemms_.around(launch); gemm != nullptr && event.is_kernel) {
      event.gemm = trace_.gemms.size();
      trace_.gemms.push_back(*gemm);
    }
    if (!event.call) return;
    TracedCall& call = trace_.calls[*event.call];
    for (const TracedCall* known : {described_.around(launch), annotated_.around(launch)}) {
      if (!call.input && known != nullptr && (known->input || call.name.empty())) call = *known;
    }
  }

  PytorchTrace trace_;
  std::optional<double> origin_us_;
  std::int64_t untimed_ = 0;
  Numbers names_, streams_, threads_;
  std::map<std::string, std::vector<std::pair<DeviceEvent, std::int64_t>>> devices_;  // with correlation numbers
  std::unordered_map<std::int64_t, int> launches_;
  std::map<std::string, std::vector<int>> groups_;
  HostOperators<TracedCall> described_, annotated_;
  HostOperators<Gemm> gemms_;
};

}  // namespace

PytorchTrace parse_pytorch_trace(std::string_view text, const std::string& file, Warnings& warnings) {
  PytorchReader reader(file);
  walk_trace(text, file, [&](std::string_view section, const TraceRecord& record) { reader.read(section, record); });
  return reader.finish(warnings);
}

}  // namespace ringcast
