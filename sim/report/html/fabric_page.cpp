#include "sim/report/html/fabric_page.h"

#include <map>
#include <numeric>

#include "sim/core/host_list.h"
#include "sim/core/statistics.h"
#include "sim/core/text.h"
#include "sim/report/html/page.h"
#include "sim/report/text/fabric_report.h"

namespace ringcast {
namespace {

constexpr double kFabricWidth = 960, kFabricLeft = 50, kTierGap = 110, kSwitchHeight = 22;
constexpr std::size_t kMostTrunksDrawn = 4000;

// Switches' names differ most at their ends, so a long one loses its start.
std::string label_within(double width, const std::string& mark, const std::string& name) {
  constexpr std::size_t kFewestLetters = 4;
  if (drawn_width(mark + name) <= width) return mark + name;
  for (std::size_t kept = std::min<std::size_t>(name.size(), 32); kept >= kFewestLetters; --kept) {
    std::string label = mark + "..." + name.substr(name.size() - kept);
    if (drawn_width(label) <= width) return label;
  }
  return mark;
}

class FabricDrawing {
 public:
  explicit FabricDrawing(const FabricSurvey& survey)
      : fabric_(survey.cabling.fabric), rows_(switch_rows(survey)), centres_(rows_.size()) {
    const std::vector<std::vector<int>> chains = chains_from_the_top(fabric_);
    std::vector<int> order(rows_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int each) { return chains[each]; });
    for (const int each : order) tiers_[-rows_[each].tier].push_back(each);
    for (const auto& [tier, members] : tiers_) {
      for (std::size_t place = 0; place < members.size(); ++place)
        centres_[members[place]] = {kFabricLeft + pitch(members) * (place + 0.5), bottom_};
      bottom_ += kTierGap;
    }
    bottom_ -= kTierGap - kSwitchHeight;
    uplinks_vary_by_design_ = survey.blueprint.network.is_from_slurm();
  }

  void draw(Page& page) {
    // Of very many trunks, an even sample shows the shape as well.
    const std::size_t step = fabric_.trunks.size() / kMostTrunksDrawn + 1;
    for (std::size_t i = 0; i < fabric_.trunks.size(); ++i) {
      const Trunk& trunk = fabric_.trunks[i];
      const bool is_edited =
          std::ranges::any_of(trunk.cables, [](const Cable& cable) { return cable.usable() < cable.rate; });
      if (i % step != 0 && !is_edited) continue;
      svg_.line({centres_[trunk.lower], centres_[trunk.upper]},
                is_edited ? R"(stroke="#b3261e" stroke-width="1.5" stroke-dasharray="4 3")"
                          : R"(stroke="#8a94a0" stroke-opacity="0.5" stroke-width="0.7")",
                fmt::format("{} to {}: {}, {}", rows_[trunk.lower].name, rows_[trunk.upper].name,
                            counted(trunk.cables.size(), "cable"), in_gigabits(trunk.usable())));
    }
    for (const auto& [tier, members] : tiers_) draw_tier(members);
    page.drawing("Switches and the cables between them", svg_, bottom_);
    page.paragraph(
        "A switch marked ! has less uplink bandwidth than most of its tier. A dashed line is slowed or down. Rest the "
        "pointer on a switch for its name and hosts.");
  }

 private:
  static double pitch(const std::vector<int>& members) { return (kFabricWidth - kFabricLeft) / members.size(); }

  void draw_tier(const std::vector<int>& members) {
    std::vector<float> rates;
    rates.reserve(members.size());
    for (const int each : members) rates.push_back(rows_[each].up.value);
    const float usual = commonest(rates);
    const double width = std::min(140.0, pitch(members) * 0.85);
    svg_.text({0, centres_[members[0]].y}, tier_name(rows_[members[0]].tier));
    for (const int each : members) {
      const SwitchRow& row = rows_[each];
      const bool is_narrow = !uplinks_vary_by_design_ && row.up.value < 0.999 * usual;
      const Pixel at = centres_[each];
      svg_.box(
          {at.x - width / 2, at.y - kSwitchHeight / 2}, width, kSwitchHeight,
          is_narrow ? R"(fill="#f6c9c4" stroke="#b3261e")" : R"(fill="#dbe6f2" stroke="#5b7ca3" stroke-width="0.5")",
          fmt::format("{}: {}, {}{}", row.name, counted(row.downlinks, "downlink"), counted(row.uplinks, "uplink"),
                      row.hosts.empty() ? "" : "; " + brief_host_list(row.hosts)));
      const std::string label = label_within(width, is_narrow ? "!" : "", row.name);
      if (!label.empty()) svg_.text(at, label, Anchor::middle, R"(font-size="11" pointer-events="none")");
    }
  }

  const Fabric& fabric_;
  std::vector<SwitchRow> rows_;
  std::vector<Pixel> centres_;
  std::map<int, std::vector<int>> tiers_;  // the highest first
  double bottom_ = kSwitchHeight;
  bool uplinks_vary_by_design_ = false;
  Svg svg_{kFabricWidth};
};

}  // namespace

std::string fabric_page(const FabricSurvey& survey) {
  Page page(fabric_headline(survey));
  page.verdict(survey.warnings.empty() ? "Nothing looks wrong." : counted(survey.warnings.size(), "warning") + ":",
               survey.warnings.empty() ? Tone::good : Tone::doubtful);
  if (!survey.warnings.empty()) page.list(survey.warnings);
  page.paragraph(join(fabric_notes(survey), " "));
  FabricDrawing(survey).draw(page);
  page.heading("Switches");
  page.table(alike_switches_table(survey));
  return page.html();
}

}  // namespace ringcast
