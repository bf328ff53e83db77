#include "sim/report/text/diagnosis_words.h"

#include <cmath>

#include "sim/core/statistics.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr std::size_t kRunsInFull = 3, kCausesListed = 5;

// "+12%", or "4.6x" from twice the time on.
std::string over_text(double ratio) {
  if (ratio >= 2) return fmt::format("{:.1f}x", ratio);
  const auto percent = std::lround((ratio - 1) * 100);
  return percent == 0 ? "0%" : fmt::format("{:+}%", percent);
}

std::string sizes_text(Bytes smallest, Bytes largest) {
  return smallest == largest ? to_string(smallest) : to_string(smallest) + " to " + to_string(largest);
}

// The largest size that the verdict rests on.
const JudgedSize& top_size(const RunDiagnosis& run) {
  return *std::find_if(run.judgement.sizes.rbegin(), run.judgement.sizes.rend(),
                       [](const JudgedSize& size) { return size.mark != SizeMark::spike; });
}

std::string top_text(const RunDiagnosis& run) {
  const JudgedSize& top = top_size(run);
  if (top.range == SizeRange::small) {
    return fmt::format("{} at {}, where {} is predicted", to_string(top.measured), to_string(top.predicted.size),
                       to_string(top.predicted.time));
  }
  return fmt::format("{} at {}, where {} is predicted", to_string(top.measured_bus_bandwidth()),
                     to_string(top.predicted.size), to_string(top.predicted.bus_bandwidth()));
}

std::string slow_text(const RunDiagnosis& run) {
  const JudgedRange& top = run.judgement.ranges.back();
  if (top.slow && top.range != SizeRange::small) {
    return fmt::format("{} what its links allow: {}", top.ratio >= 2 ? "far below" : "below", top_text(run));
  }
  std::vector<double> ratios;
  Bytes smallest, largest;
  for (const JudgedSize& size : run.judgement.sizes) {
    if (size.mark != SizeMark::slow) continue;
    if (ratios.empty()) smallest = size.predicted.size;
    largest = size.predicted.size;
    ratios.push_back(size.ratio());
  }
  return fmt::format("{} takes {:.2f} times as long as predicted", sizes_text(smallest, largest), lower_median(ratios));
}

Tone tone_of(const RunDiagnosis& run) {
  return run.failed() ? Tone::bad : run.judgement.health == Health::healthy ? Tone::good : Tone::doubtful;
}

Table ranges_table(const RunDiagnosis& run) {
  Table table{{"sizes", "bound by", "median time", "threshold", ""}};
  for (const JudgedRange& range : run.judgement.ranges) {
    table.push_back({(range.smallest == range.largest ? "at " : "from ") + sizes_text(range.smallest, range.largest),
                     std::string(name_of(range.range)), over_text(range.ratio), over_text(range.limit),
                     range.slow ? "slow" : ""});
  }
  return table;
}

std::string trust_sentence(const RunDiagnosis& run) {
  const JudgedSize& top = top_size(run);
  const Trust& trust = top.predicted.trust;
  if (!top.band) {
    return fmt::format(
        "Nothing comparable was measured ({}), so only {:.0f} times the predicted time counts as slow; "
        "--tolerance sets a band of your own.",
        trust.reason, top.limit);
  }
  if (top.band != trust.band) return fmt::format("The band is your tolerance of {:g}%.", *top.band * 100);
  return fmt::format("Its prediction is {}: {}.", name_of(trust.basis), trust.reason);
}

void add_causes(const RunDiagnosis& run, DiagnosisSection& section) {
  const auto tied = std::count_if(run.causes.begin(), run.causes.end(), [](const Cause& cause) { return cause.tied; });
  if (run.causes.empty()) {
    if (run.failed()) section.details.emplace_back("No simulated fault comes nearer to this run than none.");
    return;
  }
  const bool explained = run.causes[0].explains;
  section.details.emplace_back(!explained     ? "No single simulated fault explains this run. The nearest:"
                               : run.failed() ? "Causes, best fit first:"
                                              : "If this is a fault and not the model's error, these would fit:");
  Table table{{"", "cause", "mean error", "", "simulated with"}};
  for (const Cause& cause : run.causes) {
    if (table.size() > std::max<std::size_t>(tied, kCausesListed)) break;
    table.push_back({std::to_string(table.size()), cause.suspect.description, fmt::format("{:.0f}%", cause.error * 100),
                     cause.tied       ? "tied"
                     : cause.explains ? "fits"
                                      : "does not fit",
                     cause.suspect.options()});
  }
  section.details.emplace_back(std::move(table));
  if (!explained) return;
  if (tied == 0) {
    section.details.emplace_back(fmt::format("To confirm it: {}.", how_to_confirm(run.causes[0].suspect.kind)));
    return;
  }
  section.details.emplace_back(fmt::format("This log cannot tell the first {} causes apart. These would:", tied));
  Table checks{{""}};
  if (run.experiment) {
    checks[0].push_back(
        fmt::format("{}_perf at {}", name_of(run.experiment->collective), to_string(run.experiment->size)));
  }
  checks[0].emplace_back("direct check");
  for (int i = 0; i < tied; ++i) {
    auto& row = checks.emplace_back(1, std::to_string(i + 1));
    if (run.experiment) row.push_back(to_string(run.experiment->bus_bandwidths[i]));
    row.emplace_back(how_to_confirm(run.causes[i].suspect.kind));
  }
  section.details.emplace_back(std::move(checks));
}

DiagnosisSection run_section(const RunDiagnosis& run) {
  const System& system = *run.system;
  DiagnosisSection section{fmt::format("{}: {} on {}, {}, {}", run.place.text(), name_of(run.request.collective),
                                       system.description(), system.library.name(), name_of(system.launch)),
                           &run, run_verdict(run), tone_of(run)};
  section.details = {ranges_table(run), trust_sentence(run)};
  if (run.one_link) {
    section.details.emplace_back(
        fmt::format("It runs at one link's rate: one link alone gives up to {}, and each GPU could use several.",
                    to_string(*run.one_link)));
  }
  section.details.insert(section.details.end(), run.notes.begin(), run.notes.end());
  add_causes(run, section);
  return section;
}

DiagnosisSection dump_section(const Diagnosis& diagnosis) {
  if (diagnosis.reference.empty()) {
    DiagnosisSection section{diagnosis.topology, nullptr, "doubtful: the topology itself looks wrong", Tone::doubtful};
    section.details.assign(diagnosis.dump_doubts.begin(), diagnosis.dump_doubts.end());
    section.details.emplace_back("Predictions include these flaws, and so hide them; give a reference with --expect.");
    return section;
  }
  DiagnosisSection section{diagnosis.topology + " against " + diagnosis.reference, nullptr,
                           "complete: it has every GPU, link, NIC and slot of the reference"};
  if (diagnosis.shortfalls.empty()) return section;
  section.verdict = "incomplete: it falls short of the reference";
  section.tone = Tone::bad;
  section.details.assign(diagnosis.shortfalls.begin(), diagnosis.shortfalls.end());
  return section;
}

DiagnosisSection links_section(const LinkDiagnosis& links) {
  DiagnosisSection section{links.file + ": TransferBench", nullptr, "healthy: no link is slow"};
  Table groups{{"transfers", "count", "slowest", "median", "predicted", ""}};
  for (const LinkGroup& group : links.groups) {
    groups.push_back({group.name, std::to_string(group.count), to_string(group.slowest), to_string(group.median),
                      group.predicted ? to_string(*group.predicted) : "-", group.all_slow ? "all slow" : ""});
  }
  section.details.emplace_back(std::move(groups));
  if (!links.failed()) return section;
  section.tone = Tone::bad;
  section.verdict =
      links.slow.empty()          ? "slow: all links of one kind are far below the prediction"
      : !links.common_gpu.empty() ? fmt::format("slow: {} links, all of {}", links.slow.size(), links.common_gpu)
      : links.slow.size() == 1    ? "slow: the link " + links.slow[0].name
                                  : fmt::format("slow: {} links, worst {}", links.slow.size(), links.slow[0].name);
  Table slow{{"slow link", "rate", "links like it", "share"}};
  for (const SlowLink& link : links.slow) {
    slow.push_back({link.name, to_string(link.rate), to_string(link.normal),
                    fmt::format("{:.0f}%", link.rate / link.normal * 100)});
  }
  if (!links.slow.empty()) section.details.emplace_back(std::move(slow));
  return section;
}

DiagnosisSection peers_section(const Diagnosis& diagnosis) {
  Table table{{"run", "collective", "ranks", "largest size", "busbw", "time over model", "over peers", "verdict"}};
  int failed = 0;
  for (const RunDiagnosis& run : diagnosis.runs) {
    const JudgedSize& top = top_size(run);
    failed += run.failed() ? 1 : 0;
    table.push_back({run.label(), std::string(name_of(run.request.collective)), std::to_string(top.predicted.ranks),
                     to_string(top.predicted.size), to_string(top.measured_bus_bandwidth()),
                     over_text(run.judgement.ranges.back().ratio), run.over_peers ? over_text(*run.over_peers) : "-",
                     run.failed() ? "slow" : std::string(name_of(run.judgement.health))});
  }
  std::string verdict = failed == 0 ? "no run is slow" : fmt::format("slow: {} of {} runs", failed, table.size() - 1);
  if (!diagnosis.stragglers.empty()) {
    verdict += (diagnosis.stragglers.size() == 1 ? "; the straggler is " : "; the stragglers are ") +
               join(diagnosis.stragglers, ", ");
  }
  return {"All runs", nullptr, verdict, failed > 0 ? Tone::bad : Tone::good, {std::move(table)}};
}

}  // namespace

std::string run_verdict(const RunDiagnosis& run) {
  if (run.judgement.health == Health::slow) return "slow: " + slow_text(run);
  if (run.straggles) {
    return fmt::format("slow: within the model's limits, but {:.0f}% slower than the runs like it",
                       (*run.over_peers - 1) * 100);
  }
  if (const JudgedSize& last = run.judgement.sizes.back(); run.judgement.health == Health::undecided && last.band) {
    return fmt::format("undecided: only the largest size, {}, is slow ({}); run it again, with larger sizes too",
                       to_string(last.predicted.size), over_text(last.ratio()));
  }
  if (run.judgement.health == Health::undecided) return "undecided, for want of an error band: " + top_text(run);
  if (run.judgement.health == Health::healthy) return "healthy: " + top_text(run);
  return fmt::format("faster than the model allows: {}; the topology, collective or ranks may not be the run's",
                     top_text(run));
}

Tone overall_tone(const Diagnosis& diagnosis) {
  Tone tone = diagnosis.failed() ? Tone::bad : diagnosis.dump_doubts.empty() ? Tone::good : Tone::doubtful;
  for (const RunDiagnosis& run : diagnosis.runs) tone = std::max(tone, tone_of(run));
  return tone;
}

std::string overall_verdict(const Diagnosis& diagnosis) {
  if (overall_tone(diagnosis) == Tone::good) return "PASS";
  if (!diagnosis.failed()) return "PASS, with doubts: nothing is shown to be slow, nor all to be healthy";
  const auto count_failed = [](const auto& parts) {
    return std::count_if(parts.begin(), parts.end(), [](const auto& part) { return part.failed(); });
  };
  std::vector<std::string> reasons;
  if (!diagnosis.shortfalls.empty()) reasons.emplace_back("the topology falls short of the reference");
  if (count_failed(diagnosis.links) > 0) reasons.emplace_back("TransferBench shows a slow link");
  if (const auto slow = count_failed(diagnosis.runs); slow > 0) reasons.push_back(counted(slow, "slow run"));
  if (!diagnosis.stragglers.empty()) reasons.push_back("look at " + join(diagnosis.stragglers, ", "));
  return "FAIL: " + join(reasons, "; ");
}

Table sizes_table(const RunDiagnosis& run) {
  Table table{{"size", "measured", "predicted", "time", "band", "busbw GB/s", "predicted", ""}};
  for (const JudgedSize& size : run.judgement.sizes) {
    table.push_back({to_string(size.predicted.size), to_string(size.measured), to_string(size.predicted.time),
                     over_text(size.ratio()), size.band ? fmt::format("{:.0f}%", *size.band * 100) : "-",
                     fmt::format("{:.2f}", size.measured_bus_bandwidth().gb_per_s()),
                     fmt::format("{:.2f}", size.predicted.bus_bandwidth().gb_per_s()),
                     size.mark == SizeMark::within ? "" : std::string(name_of(size.mark))});
  }
  return table;
}

std::vector<DiagnosisSection> diagnosis_sections(const Diagnosis& diagnosis) {
  std::vector<DiagnosisSection> sections;
  if (!diagnosis.reference.empty() || !diagnosis.dump_doubts.empty()) sections.push_back(dump_section(diagnosis));
  for (const LinkDiagnosis& links : diagnosis.links) sections.push_back(links_section(links));
  std::vector<const RunDiagnosis*> shown;
  for (const RunDiagnosis& run : diagnosis.runs) {
    if (diagnosis.runs.size() <= kRunsInFull || tone_of(run) != Tone::good) shown.push_back(&run);
  }
  std::stable_partition(shown.begin(), shown.end(), [](const RunDiagnosis* run) { return run->failed(); });
  for (std::size_t i = 0; i < std::min(shown.size(), kRunsInFull); ++i) sections.push_back(run_section(*shown[i]));
  if (diagnosis.runs.size() > 1) sections.push_back(peers_section(diagnosis));
  if (shown.size() > kRunsInFull) {
    sections.back().details.emplace_back(
        fmt::format("Only {} of the {} runs that are not healthy are shown in full; --format json has them all.",
                    kRunsInFull, shown.size()));
  }
  return sections;
}

}  // namespace ringcast
