#include "sim/report/text/perfetto.h"

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "sim/core/json.h"

namespace ringcast {
namespace {

struct TraceSlice {
  const TraceSpan* span = nullptr;
  std::int64_t start = 0, end = 0;  // in nanoseconds
};

struct TraceTrack {
  int process = 0;
  std::string name;
  std::vector<TraceSlice> slices;
};

// The slices in tracks, within each of which they nest or follow each other.
std::vector<std::vector<TraceSlice>> into_tracks(std::vector<TraceSlice> slices) {
  std::stable_sort(slices.begin(), slices.end(), [](const TraceSlice& a, const TraceSlice& b) {
    return a.start != b.start ? a.start < b.start : a.end > b.end;
  });
  std::vector<std::vector<TraceSlice>> tracks;
  std::vector<std::vector<std::int64_t>> open_ends;
  for (const TraceSlice& slice : slices) {
    std::size_t track = 0;
    for (; track < tracks.size(); ++track) {
      std::vector<std::int64_t>& ends = open_ends[track];
      while (!ends.empty() && ends.back() <= slice.start) ends.pop_back();
      if (ends.empty() || ends.back() >= slice.end) break;
    }
    tracks.resize(std::max(tracks.size(), track + 1));
    open_ends.resize(tracks.size());
    tracks[track].push_back(slice);
    open_ends[track].push_back(slice.end);
  }
  return tracks;
}

// One event a line, so that a long trace never stands in memory as a document.
void add_event(const Json& event, std::string& text) {
  text += text.empty() ? "\n" : ",\n";
  text += event.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void add_name(const std::string& kind, const std::string& name, int process, int thread, std::string& text) {
  const auto metadata = [&](const std::string& key, const Json& value) {
    add_event({{"ph", "M"}, {"name", kind + "_" + key}, {"pid", process}, {"tid", thread}, {"args", {{key, value}}}},
              text);
  };
  metadata("name", name);
  metadata("sort_index", thread);
}

Json slice_event(const TraceSlice& slice, int process, int thread) {
  Json event{{"ph", "X"},
             {"name", slice.span->name},
             {"cat", slice.span->category},
             {"pid", process},
             {"tid", thread},
             {"ts", static_cast<double>(slice.start) / 1e3},
             {"dur", static_cast<double>(slice.end - slice.start) / 1e3}};
  for (const auto& [key, value] : slice.span->arguments) {
    event["args"][key] = std::visit([](const auto& held) { return Json(held); }, value);
  }
  return event;
}

}  // namespace

std::string perfetto_trace(const std::vector<TraceSpan>& spans) {
  std::string events;
  std::map<std::string, int> processes;
  std::map<std::pair<int, std::string>, std::size_t> positions;
  std::vector<TraceTrack> tracks;
  for (const TraceSpan& span : spans) {
    const auto [process, is_new_process] = processes.try_emplace(span.process, processes.size() + 1);
    if (is_new_process) add_name("process", span.process, process->second, process->second, events);
    const auto [position, is_new_track] = positions.try_emplace({process->second, span.track}, tracks.size());
    if (is_new_track) tracks.push_back({process->second, span.track, {}});
    const std::int64_t start = std::llround(span.start.value * 1e9), end = std::llround(span.end.value * 1e9);
    tracks[position->second].slices.push_back({&span, start, std::max(start, end)});
  }
  // Perfetto takes a thread with its process's number for the main one, so the numbers go on from the processes'.
  auto thread = static_cast<int>(processes.size());
  for (TraceTrack& track : tracks) {
    for (const std::vector<TraceSlice>& slices : into_tracks(std::move(track.slices))) {
      add_name("thread", track.name, track.process, ++thread, events);
      for (const TraceSlice& slice : slices) add_event(slice_event(slice, track.process, thread), events);
    }
  }
  return R"({"version":1,"displayTimeUnit":"ns","traceEvents":[)" + events + "\n]}\n";
}

}  // namespace ringcast
