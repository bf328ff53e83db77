// The workload "collective": one result for each size.
#include "sim/core/text.h"
#include "sim/predict/collectives.h"
#include "sim/scenario/workload.h"

namespace ringcast {
namespace {

// The short form would give 1 MiB and 1 MiB + 4 one label.
std::string size_label(Bytes size) {
  const std::string text = to_string(size);
  return parse_size(text).value == size.value ? text : fmt::format("{:.0f} B", size.value);
}

Result collective_row(const System& system, const CollectiveResult& result) {
  Result row{size_label(result.size),
             result.time,
             system_fields(system),
             result.trust,
             result.flip,
             CollectiveExplanation{{result.launch, result.latency, result.transfer},
                                   result.choice,
                                   system.library.rules.title,
                                   result.limit,
                                   result.engine}};
  row.fields.insert(row.fields.end(), {{"collective", std::string(name_of(result.collective))},
                                       {"bytes", static_cast<std::int64_t>(result.size.value)},
                                       {"algbw_GBps", result.algorithm_bandwidth().gb_per_s()},
                                       {"busbw_GBps", result.bus_bandwidth().gb_per_s(), true},
                                       {"algorithm", std::string(name_of(result.choice.algorithm)), true},
                                       {"protocol", std::string(name_of(result.choice.protocol)), true},
                                       {"channels", std::int64_t{result.choice.channels}, true},
                                       {"launch_us", result.launch.us()},
                                       {"latency_us", result.latency.us()},
                                       {"transfer_us", result.transfer.us()},
                                       {"limit", to_string(result.limit)}});
  add_held_time(row);
  return row;
}

PointOutcome run_collective_point(const SystemOptions& options, const CollectiveRequest& request) {
  const System system(options);
  const CollectivePrediction prediction = predict_collective(system, request);
  PointOutcome outcome{.description = fmt::format("{} on {}", name_of(request.collective), system.description()),
                       .warnings = prediction.warnings};
  for (const CollectiveResult& result : prediction.results) outcome.results.push_back(collective_row(system, result));
  return outcome;
}

}  // namespace

std::vector<Bytes> read_workload_sizes(const JsonView& collective) {
  if (!collective.find("sizes")) return parse_sizes({});
  const JsonView value = collective["sizes"];
  SizeOptions options;
  if (value.is_object()) {
    value.allow_only({"from", "to", "factor"});
    options = {"", value["from"].text(), value["to"].text(), value.find("factor") ? value["factor"].text() : ""};
  } else {
    const std::vector<std::string> texts = texts_in(value);
    for (const std::string& text : texts) {
      // A comma after a unit parts two sizes; after a digit it may be a decimal comma or a thousands separator.
      const auto after_digit = [](unsigned char a, unsigned char b) { return std::isdigit(a) != 0 && b == ','; };
      if (std::adjacent_find(text.begin(), text.end(), after_digit) == text.end()) continue;
      fail_at(value.place(), R"(the comma in '{}' is ambiguous; write each size by itself, as ["1024", "1.5M"])", text);
    }
    options.list = join(texts, ",");
    if (options.list.empty()) fail_at(value.place(), "lists no size");
  }
  return at_place(value.place(), [&] { return parse_sizes(options); });
}

std::vector<std::string> size_labels_in(const JsonView& collective) {
  std::vector<std::string> labels;
  std::ranges::transform(read_workload_sizes(collective), std::back_inserter(labels), size_label);
  return labels;
}

PointWorkload read_collective_workload(const JsonView& value, InputFiles& /*files*/) {
  value.allow_only({"kind", "sizes", "dtype", "root", "in_place", "detail"});
  CollectiveRequest request{.collective = parse_word(value["kind"], parse_collective),
                            .sizes = read_workload_sizes(value)};
  if (const auto type = value.find("dtype")) request.type = parse_word(*type, parse_data_type);
  if (const auto root = value.find("root")) request.root = static_cast<int>(root->integer(0, kMostRanks - 1));
  if (const auto in_place = value.find("in_place")) request.in_place = in_place->boolean();
  if (const auto detail = value.find("detail")) request.detail = parse_word(*detail, parse_detail);
  return {.request = request,
          .run = [request](const SystemOptions& system, bool) { return run_collective_point(system, request); }};
}

}  // namespace ringcast
