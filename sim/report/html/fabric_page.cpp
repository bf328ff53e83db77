#include "sim/report/html/fabric_page.h"

#include <map>
#include <numeric>
#include <set>

#include "sim/core/host_list.h"
#include "sim/core/statistics.h"
#include "sim/core/text.h"
#include "sim/report/html/loaded_cluster.h"
#include "sim/report/html/page_parts.h"
#include "sim/report/text/fabric_report.h"

namespace ringcast {
namespace {

// A column for each tier, leaves on the left, so that every switch has a row for its name. Where a tier is too long for
// that, those that lack uplinks are named first.
class FabricDrawing {
 public:
  explicit FabricDrawing(const FabricSurvey& survey)
      : fabric_(survey.cabling.fabric), rows_(switch_rows(survey)), ys_(rows_.size()), is_narrow_(rows_.size()) {
    const std::vector<std::vector<int>> chains = chains_from_the_top(fabric_);
    std::vector<int> order(rows_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int each) { return chains[each]; });
    for (const int each : order) {
      Column& column = columns_[rows_[each].tier];
      column.members.push_back(each);
      column.width = std::max(column.width, drawn_width(label_of(each)) + 20);
      height_ = std::clamp(kRow * column.members.size(), height_, kTallest);
    }
    double spare = kFigureWidth - 2;
    for (const auto& [tier, column] : columns_) spare -= column.width;
    const double gap = std::max(kGap, spare / std::max<double>(1, columns_.size() - 1.0));
    for (auto& [tier, column] : columns_) {
      column.left = width_ + (width_ > 0 ? gap : 1);
      width_ = column.left + column.width;
      place(column.members, survey.blueprint.network.is_from_slurm());
    }
  }

  void draw(Page& page) const {
    Svg svg(width_ + (columns_.size() > 1 ? 1 : kGap));
    // Of very many trunks, an even sample shows the shape as well.
    const std::size_t step = fabric_.trunks.size() / kMostTrunks + 1;
    for (std::size_t i = 0; i < fabric_.trunks.size(); i += step) {
      if (rate_change(fabric_.trunks[i]).empty())
        draw_trunk(fabric_.trunks[i], R"(stroke="#8a94a0" stroke-opacity="0.5" stroke-width="0.7")", svg);
    }
    std::vector<const Trunk*> changed;
    for (const Trunk& trunk : fabric_.trunks) {
      if (rate_change(trunk).empty()) continue;
      draw_trunk(trunk, R"(stroke="#9c1c12" stroke-width="1.5" stroke-dasharray="4 3")", svg);
      changed.push_back(&trunk);
    }
    for (const auto& [tier, column] : columns_) draw_column(tier, column, svg);
    std::set<std::pair<int, std::string>> tagged;
    for (const Trunk* trunk : changed) {
      const auto [from, to] = ends_of(*trunk);
      const Pixel middle{(from.x + to.x) / 2, (from.y + to.y) / 2};
      if (tagged.emplace(trunk->lower, rate_change(*trunk)).second) svg.tag({middle}, rate_change(*trunk));
    }
    page.drawing(fmt::format("Switches and the cables between them{}",
                             step > 1 ? fmt::format(", of which one in {} is drawn", step) : ""),
                 svg, kTop + height_);
    if (height_ == kTallest) page.paragraph("A switch that has no room for its name is in the last table.");
    if (std::ranges::count(is_narrow_, true) > 0)
      page.paragraph("A switch with a cross has less uplink bandwidth than most of its tier.");
    if (!changed.empty()) page.paragraph("A dashed line is a link that has changed.");
  }

 private:
  static constexpr double kRow = 19, kTop = 18, kGap = 130, kTallest = 54 * kRow, kLongestName = 170;
  static constexpr std::size_t kMostTrunks = 4000;

  struct Column {
    std::vector<int> members;
    double left = 0, width = 50;
  };

  // Switches' names differ most at their ends, so a very long one loses its start. The table has it whole.
  std::string label_of(int each) const {
    std::string_view name = rows_[each].name;
    while (drawn_width(name) > kLongestName || (!name.empty() && count_letters(name.substr(0, 1)) == 0))
      name.remove_prefix(1);
    return fmt::format("{}{}", name.size() < rows_[each].name.size() ? "…" : "", name);
  }

  void place(const std::vector<int>& members, bool uplinks_vary_by_design) {
    std::vector<float> rates;
    rates.reserve(members.size());
    for (const int each : members) rates.push_back(rows_[each].up.value);
    const float usual = commonest(rates);
    for (std::size_t i = 0; i < members.size(); ++i) {
      ys_[members[i]] = kTop + height_ * (i + 0.5) / members.size();
      is_narrow_[members[i]] = !uplinks_vary_by_design && rates[i] < 0.999 * usual;
    }
  }

  std::pair<Pixel, Pixel> ends_of(const Trunk& trunk) const {
    const Column &lower = columns_.at(rows_[trunk.lower].tier), &upper = columns_.at(rows_[trunk.upper].tier);
    const double right = lower.left + lower.width;
    return {{right, ys_[trunk.lower]}, {&lower == &upper ? right : upper.left, ys_[trunk.upper]}};
  }

  // One within a tier is bowed.
  void draw_trunk(const Trunk& trunk, std::string_view look, Svg& svg) const {
    const auto [from, to] = ends_of(trunk);
    svg.curve(from, {(from.x + to.x) / 2 + (from.x == to.x ? kGap / 2 : 0), (from.y + to.y) / 2}, to, look,
              fmt::format("{} to {}: {}, {}", rows_[trunk.lower].name, rows_[trunk.upper].name,
                          counted(trunk.cables.size(), "cable"), in_gigabits(trunk.usable())));
  }

  void draw_column(int tier, const Column& column, Svg& svg) const {
    const double height = std::min(kRow, height_ / column.members.size()) * 0.85;
    svg.text({column.left + column.width / 2, 7}, tier_name(tier), Anchor::middle, R"(font-weight="600")");
    for (const int each : column.members) {
      const SwitchRow& row = rows_[each];
      svg.box({column.left, ys_[each] - height / 2}, column.width, height,
              is_narrow_[each] ? R"(fill="#f6c9c4" stroke="#9c1c12")" : R"(fill="#dbe6f2")",
              fmt::format("{}: {}, {}{}", row.name, counted(row.downlinks, "downlink"), counted(row.uplinks, "uplink"),
                          row.hosts.empty() ? "" : "; " + brief_host_list(row.hosts)));
    }
    std::vector<int> order = column.members;
    std::ranges::stable_partition(order, [&](int each) { return is_narrow_[each]; });
    for (const int each : order) {
      const Pixel at{column.left + 16, std::clamp(ys_[each], kTop + 7, kTop + height_ - 7)};
      if (is_narrow_[each]) svg.cross({column.left + 8, ys_[each]}, 3.5);
      if (svg.has_room(at, label_of(each), Anchor::start)) svg.text(at, label_of(each));
    }
  }

  const Fabric& fabric_;
  std::vector<SwitchRow> rows_;
  std::vector<double> ys_;
  std::vector<bool> is_narrow_;
  std::map<int, Column> columns_;  // by tier
  double width_ = 0, height_ = 6 * kRow;
};

std::string fabric_answer(const Warnings& warnings, bool has_changes, bool lists_no_cables) {
  if (warnings.empty()) {
    return fmt::format("Nothing looks wrong with this fabric{}.{}",
                       has_changes ? ", apart from the changed links below" : "",
                       lists_no_cables ? " Its file lists no cables, so a missing or slow one would not show." : "");
  }
  if (warnings.size() == 1) return fmt::format("One thing looks wrong with this fabric: {}.", warnings[0]);
  return fmt::format("{} things look wrong with this fabric: {}; and the following.", warnings.size(), warnings[0]);
}

}  // namespace

std::string fabric_page(const FabricSurvey& survey) {
  const Network& network = survey.blueprint.network;
  const Warnings findings = without_file_name(survey.warnings, network.file ? network.file->path : "");
  const Table changes = changed_trunks(survey.cabling.fabric);
  Page page(fabric_headline(survey), fabric_answer(findings, changes.size() > 1, network.is_from_slurm()),
            findings.empty() ? Tone::good : Tone::doubtful);
  if (findings.size() > 1) page.list({findings.begin() + 1, findings.end()});
  page.table(changes);
  page.paragraph(join(fabric_notes(survey), " "));
  FabricDrawing(survey).draw(page);
  page.heading("Switches that are alike");
  page.table(alike_switches_table(survey));
  page.section("Every switch", false, [&] { page.table(switches_table(survey)); });
  return page.html();
}

}  // namespace ringcast
