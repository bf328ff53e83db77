#include "sim/compare/check/check_expect.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/core/text.h"

namespace ringcast {
namespace {

// Output rounds its numbers, so one copied from it must still be equal.
constexpr double kPrintedPrecision = 1e-8;
constexpr std::size_t kMostListedValues = 12;

// A number, or text with a unit that suits the field: "1G" for bytes, "5.9ms" for time_us, "5%" for vs_base_percent.
std::optional<double> quantity_in(const FieldValue& value, const std::string& field) {
  if (const auto number = number_of(value)) return number;
  const std::string text = text_of(value);
  const auto parsed = number_with_unit(text);
  if (!parsed) return std::nullopt;
  if (parsed->unit.empty() || (parsed->unit == "%" && field.ends_with("_percent"))) return parsed->number;
  if (parsed->unit == "%" && field == "band") return parsed->number / 100;
  if (field.ends_with("_GiB")) return parse_size(text) / gib(1);
  if (field.ends_with("_us")) return parse_duration(text).us();
  if (field.ends_with("_GBps")) return parse_bandwidth(text).gb_per_s();
  if (field.ends_with("bytes")) return parse_size(text).value;
  return std::nullopt;
}

double required_quantity(const JsonView& value, const std::string& field) {
  const std::string text = value.text();
  const auto number = at_place(value.place(), [&] { return quantity_in(text, field); });
  if (!number) fail_at(value.place(), "'{}' is not a number in a unit of {}", text, field);
  return *number;
}

Demand read_demand(const std::string& field, const JsonView& value) {
  Demand demand{field, value.place()};
  if (value.is_object()) {
    value.allow_only({"min", "max"});
    if (const auto least = value.find("min")) demand.least = required_quantity(*least, field);
    if (const auto most = value.find("max")) demand.most = required_quantity(*most, field);
    if (!demand.least && !demand.most) fail_at(value.place(), "needs 'min' or 'max'");
    if (demand.least && demand.most && *demand.least > *demand.most) fail_at(value.place(), "'min' is above 'max'");
    return demand;
  }
  for (const JsonView& item : value.one_or_more()) {
    const FieldValue given = field_value_of(item.json());
    const auto number = at_place(item.place(), [&] { return quantity_in(given, field); });
    demand.values.push_back(number && !number_of(given) ? FieldValue(*number) : given);
  }
  if (demand.values.empty()) fail_at(value.place(), "lists no value");
  return demand;
}

// A bare 0.05 could be a share or an amount, so a tolerance carries its unit.
void read_tolerance(const JsonView& tolerance, std::vector<Demand>& demands) {
  const auto parsed = number_with_unit(tolerance.text());
  const bool is_amount = parsed && parsed->number >= 0 && !parsed->unit.empty() && parsed->unit != "%";
  bool used = false;
  for (Demand& demand : demands) {
    if (demand.values.empty() || !number_of(demand.values[0])) continue;
    used = true;
    if (is_amount) {
      demand.margin = required_quantity(tolerance, demand.field);
      continue;
    }
    const double share = parse_word(tolerance, parse_share);
    if (demand.field.ends_with("_percent")) {
      demand.margin = 100 * share;
    } else {
      demand.share = share;
    }
  }
  if (!used) fail_at(tolerance.place(), "applies to an expected number, and this entry has none; bounds are exact");
}

std::string field_named(const Scenario& scenario, const std::string& key) {
  const auto axis =
      std::find_if(scenario.axes.begin(), scenario.axes.end(), [&](const Axis& each) { return each.path == key; });
  return axis == scenario.axes.end() ? key : axis->name;
}

Expectation read_expectation(const Scenario& scenario, const JsonView& entry, std::size_t index) {
  Expectation expectation{entry.place(), fmt::format("expect[{}]", index)};
  for (const auto& [key, value] : entry.members()) {
    if (key == "name") {
      expectation.name = value.text();
    } else if (key == "source") {
      expectation.source = value.text();
    } else if (key == "where") {
      for (const auto& [field, wanted] : value.members()) {
        expectation.where.push_back(read_demand(field_named(scenario, field), wanted));
      }
    } else if (key != "tolerance") {
      expectation.demands.push_back(read_demand(key, value));
    }
  }
  if (expectation.demands.empty()) fail_at(entry.place(), "expects nothing; give a field such as time_us");
  if (const auto tolerance = entry.find("tolerance")) read_tolerance(*tolerance, expectation.demands);
  return expectation;
}

bool meets(const Demand& demand, const FieldValue* value) {
  if (value == nullptr) return false;
  const auto number = number_of(*value) ? number_of(*value) : to_number(text_of(*value));
  const auto noise = [](double wanted) { return kPrintedPrecision * std::abs(wanted); };
  if (demand.values.empty()) {
    return number && (!demand.least || *number >= *demand.least - noise(*demand.least)) &&
           (!demand.most || *number <= *demand.most + noise(*demand.most));
  }
  return std::any_of(demand.values.begin(), demand.values.end(), [&](const FieldValue& allowed) {
    const auto wanted = number_of(allowed);
    if (!number || !wanted) return lower(text_of(allowed)) == lower(text_of(*value));
    const double rounding = std::holds_alternative<double>(*value) ? noise(*wanted) : 0;
    return std::abs(*number - *wanted) <= demand.share * std::abs(*wanted) + demand.margin + rounding;
  });
}

std::string demand_text(const Demand& demand) {
  const auto shown = [&](const FieldValue& value) { return checked_text(demand.field, value); };
  if (demand.least && demand.most) return shown(*demand.least) + " to " + shown(*demand.most);
  if (demand.least) return "at least " + shown(*demand.least);
  if (demand.most) return "at most " + shown(*demand.most);
  std::vector<std::string> texts;
  std::transform(demand.values.begin(), demand.values.end(), std::back_inserter(texts), shown);
  return join(texts, " or ") + (demand.share > 0    ? fmt::format(" +-{:g}%", 100 * demand.share)
                                : demand.margin > 0 ? " +-" + shown(demand.margin)
                                                    : "");
}

std::string distance_text(const Demand& demand, const FieldValue* value) {
  const auto number = value == nullptr ? std::nullopt : number_of(*value);
  if (!number || demand.field.ends_with("_percent") || !std::holds_alternative<double>(*value)) return "";
  const auto wanted = demand.values.size() == 1                 ? number_of(demand.values[0])
                      : demand.least && *number < *demand.least ? demand.least
                                                                : demand.most;
  return wanted.value_or(0) == 0 ? "" : fmt::format("{:+.1f}%", 100 * (*number / *wanted - 1));
}

using RowPointers = std::vector<const ResultRow*>;

void require_known_field(const Demand& demand, const RowPointers& rows, std::vector<std::string> names) {
  const auto has_it = [&](const ResultRow* row) { return find_field(row->fields, demand.field) != nullptr; };
  if (std::any_of(rows.begin(), rows.end(), has_it)) return;
  for (const Field& field : rows[0]->fields) names.push_back(field.name);
  fail_at(demand.place, "no result has a field '{}'{}", demand.field, suggestion(demand.field, names));
}

// The rows that meet a condition of "where". If there are none, says which values they do have.
RowPointers rows_where(const Demand& condition, const RowPointers& rows) {
  require_known_field(condition, rows, {});
  RowPointers kept;
  std::copy_if(rows.begin(), rows.end(), std::back_inserter(kept),
               [&](const ResultRow* row) { return meets(condition, find_field(row->fields, condition.field)); });
  if (!kept.empty()) return kept;
  std::vector<std::string> present;
  for (const ResultRow* row : rows) {
    const FieldValue* value = find_field(row->fields, condition.field);
    const std::string text = value == nullptr ? "none" : checked_text(condition.field, *value);
    if (std::count(present.begin(), present.end(), text) > 0) continue;
    present.push_back(present.size() < kMostListedValues ? text : "...");
    if (present.size() > kMostListedValues) break;
  }
  fail_at(condition.place, "matches nothing: no result has {} {}, only {}", condition.field, demand_text(condition),
          join(present, ", "));
}

// The time of a layout that cannot run proves nothing, unless the entry is about that. It misses once, and leaves
// `rows`.
void miss_infeasible_rows(const Expectation& expectation, const Scenario& scenario, RowPointers& rows,
                          std::vector<CheckCase>& cases) {
  const auto addresses_it = [](const std::vector<Demand>& demands) {
    return std::any_of(demands.begin(), demands.end(),
                       [](const Demand& each) { return contains(each.field, "feasible"); });
  };
  if (addresses_it(expectation.where) || addresses_it(expectation.demands)) return;
  for (const ResultRow* row : rows) {
    if (row->result->infeasible.empty()) continue;
    cases.push_back({expectation.name, row_name(scenario, *row), "feasible", "false: " + row->result->infeasible,
                     "true", "", expectation.source, false});
  }
  std::erase_if(rows, [](const ResultRow* row) { return !row->result->infeasible.empty(); });
}

}  // namespace

std::vector<Expectation> read_expectations(const Scenario& scenario) {
  std::vector<Expectation> expectations;
  for (const JsonView& entry : scenario.root().items_under("expect")) {
    expectations.push_back(read_expectation(scenario, entry, expectations.size()));
  }
  return expectations;
}

void check_expectation(const Expectation& expectation, const Scenario& scenario, const std::vector<ResultRow>& rows,
                       std::vector<CheckCase>& cases) {
  RowPointers chosen;
  for (const ResultRow& row : rows) chosen.push_back(&row);
  if (chosen.empty()) fail_at(expectation.place, "matches nothing: the scenario has no results");
  for (const Demand& condition : expectation.where) chosen = rows_where(condition, chosen);
  miss_infeasible_rows(expectation, scenario, chosen, cases);
  if (chosen.empty()) return;
  for (const Demand& demand : expectation.demands) {
    require_known_field(demand, chosen, {"where", "tolerance", "name", "source"});
    for (const ResultRow* row : chosen) {
      const FieldValue* value = find_field(row->fields, demand.field);
      cases.push_back({expectation.name, row_name(scenario, *row), demand.field,
                       checked_text(demand.field, value == nullptr ? FieldValue() : *value), demand_text(demand),
                       distance_text(demand, value), expectation.source, meets(demand, value)});
    }
  }
}

}  // namespace ringcast
