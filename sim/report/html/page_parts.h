// What the pages of several commands share.
#pragma once

#include "sim/predict/collectives.h"
#include "sim/report/html/page.h"

namespace ringcast {

// "5.97 ms (error band 5.61 ms to 6.35 ms, calibrated)"
std::string time_with_band(Duration time, const Trust& trust);
// Its time, its rate and what limits it. `call` is as "all_reduce of 1 GiB".
std::string collective_sentence(const std::string& call, Duration time, Bandwidth bus_bandwidth, const Trust& trust,
                                const std::string& limit);
std::string collective_sentence(const CollectiveResult& result);
// `value` at the ends of the band, lower first. It is a time, or with `is_rate` inversely proportional to one.
std::optional<std::pair<double, double>> band_of(double value, const Trust& trust, bool is_rate = false);
// Doubtful unless it is calibrated.
Tone tone_of_prediction(const Trust& trust);

struct TimedSize {
  Bytes size;
  Duration time;
  Bandwidth bus_bandwidth;
  Trust trust;  // its band is drawn
  std::string note;
  bool is_slow = false;
};
TimedSize timed_size(const CollectiveResult& result);

struct TimedSeries {
  std::string name;
  std::vector<TimedSize> sizes;
  Series::Style style = Series::Style::line;
};

// Two charts: bus bandwidth and time, by size.
void add_collective_curves(const std::vector<TimedSeries>& series, Page& page);

// The request at its largest size, with the load of every link.
CollectiveResult loaded_result(const System& system, CollectiveRequest request);
// Draws the system under that load.
void add_link_loads(const System& system, const CollectiveResult& loaded, Page& page);

// For a page that is about that one file.
Warnings without_file_name(Warnings warnings, const std::string& file);
void add_warnings(const Warnings& warnings, Page& page);
// For a reader who has never run the program.
void add_glossary(Page& page);

}  // namespace ringcast
