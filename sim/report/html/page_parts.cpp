#include "sim/report/html/page_parts.h"

#include "sim/core/text.h"
#include "sim/report/html/cluster_drawing.h"
#include "sim/report/text/choice_text.h"
#include "sim/report/text/collective_report.h"

namespace ringcast {
namespace {

Blueprint without_what_ifs(const System& system) {
  if (system.options.set.empty()) return system.cluster.blueprint();
  SystemOptions options = system.options;
  options.set.clear();
  try {
    return System(options).cluster.blueprint();
  } catch (const InputError&) {
    return system.cluster.blueprint();  // it works only with them
  }
}

ChartPoint point_with_band(const TimedSize& at, double value, bool is_rate) {
  ChartPoint point{.x = at.size.value, .y = value, .note = at.note, .fails = at.is_slow};
  if (const auto band = band_of(value, at.trust, is_rate)) std::tie(point.low, point.high) = *band;
  return point;
}

}  // namespace

std::string time_with_band(Duration time, const Trust& trust) {
  if (!trust.band) return fmt::format("{} (no error band, {})", to_string(time), name_of(trust.basis));
  return fmt::format("{} (error band {} to {}, {})", to_string(time), to_string(time * trust.low()),
                     to_string(time * trust.high()), name_of(trust.basis));
}

std::string collective_sentence(const std::string& call, Duration time, Bandwidth bus_bandwidth, const Trust& trust,
                                const std::string& limit) {
  return fmt::format("{} is predicted to take {}, which is {} of bus bandwidth. It is limited by {}.", call,
                     time_with_band(time, trust), to_string(bus_bandwidth), limit);
}

std::string collective_sentence(const CollectiveResult& result) {
  return collective_sentence(fmt::format("{} of {}", name_of(result.collective), to_string(result.size)), result.time,
                             result.bus_bandwidth(), result.trust, to_string(result.limit));
}

std::optional<std::pair<double, double>> band_of(double value, const Trust& trust, bool is_rate) {
  if (!trust.band) return std::nullopt;
  return is_rate ? std::pair(value / trust.high(), value / trust.low())
                 : std::pair(value * trust.low(), value * trust.high());
}

Tone tone_of_prediction(const Trust& trust) { return trust.basis == Basis::calibrated ? Tone::plain : Tone::doubtful; }

TimedSize timed_size(const CollectiveResult& result) {
  return {result.size, result.time, result.bus_bandwidth(), result.trust, to_string(result.choice)};
}

void add_collective_curves(const std::vector<TimedSeries>& series, Page& page) {
  Curves bandwidth{"Bus bandwidth", {"message size", Scale::size}, {"bus bandwidth, GB/s"}, {}, "measured, and slow"};
  Curves time{"Time", bandwidth.x, {"", Scale::time}, {}, bandwidth.cross};
  for (const TimedSeries& each : series) {
    Series& rates = bandwidth.series.emplace_back(Series{each.name, {}, each.style});
    Series& times = time.series.emplace_back(rates);
    for (const TimedSize& at : each.sizes) {
      rates.points.push_back(point_with_band(at, at.bus_bandwidth.gb_per_s(), true));
      times.points.push_back(point_with_band(at, at.time.us(), false));
    }
  }
  page.chart(bandwidth);
  page.chart(time);
}

CollectiveResult loaded_result(const System& system, CollectiveRequest request) {
  request.sizes = {*std::max_element(request.sizes.begin(), request.sizes.end())};
  request.detail = Detail::stream;
  request.explain = false;
  request.all_links = true;
  return predict_collective(system, request).results[0];
}

void add_link_loads(const System& system, const CollectiveResult& loaded, Page& page) {
  page.paragraph(fmt::format("The links as {} of {} loads them, on {}{}{}.", name_of(loaded.collective),
                             to_string(loaded.size), system.description(), system.options.set.empty() ? "" : ", with ",
                             join(system.options.set, ", ")));
  draw_cluster(system.cluster, without_what_ifs(system), loaded.links, page);
  if (loaded.links.empty()) return;
  page.subheading(fmt::format("The busiest of the {} links in use", loaded.links.size()));
  page.table(busiest_links_table(loaded));
}

Warnings without_file_name(Warnings warnings, const std::string& file) {
  for (std::string& warning : warnings) {
    if (warning.starts_with(file + ": ")) warning.erase(0, file.size() + 2);
  }
  return warnings;
}

void add_warnings(const Warnings& warnings, Page& page) {
  if (warnings.empty()) return;
  page.heading("Warnings");
  page.list(warnings);
}

void add_glossary(Page& page) {
  page.heading("How to read this page");
  page.paragraph(
      "It was made by ringcast, a simulator of multi-GPU systems. A figure is predicted unless it is called measured.");
  page.facts({{"error band", "the range that should hold four measurements of five"},
              {"calibrated", "the model was fitted on measurements of such a system"},
              {"extrapolated", "the system or the work lies outside what was measured"},
              {"datasheet", "it rests on the maker's figures alone"},
              {"bus bandwidth",
               "or busbw: size over time, scaled as rccl-tests and nccl-tests do to compare with a link's rate"},
              {"rank", "one GPU of a job; in a ranking, the place"}});
}

}  // namespace ringcast
