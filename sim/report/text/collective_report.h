// A collective's prediction as the table of rccl-tests, as JSON and as CSV.
#pragma once

#include "sim/core/json.h"
#include "sim/predict/collectives.h"
#include "sim/report/text/table.h"

namespace ringcast {

std::string collective_report(const System& system, const CollectiveRequest& request,
                              const CollectivePrediction& prediction, Format format);

Table busiest_links_table(const CollectiveResult& result);

struct ExplanationPart {
  std::string label;
  std::vector<std::string> lines;
  Table table;  // may be empty
};

// Why the result is what it is; its request must have had `explain`.
std::vector<ExplanationPart> explanation_parts(const System& system, const CollectiveResult& result);
std::string explanation_heading(const CollectiveResult& result);
std::string explanation_text(const System& system, const CollectiveResult& result);
// "adaptive routing"
std::string advice_words(const NetworkAdvice& advice);
// "48 GB/s can enter the hive of gpu0"
std::string bound_text(const System& system, const Bound& bound);
// A line for each result that has a flip.
std::vector<std::string> flip_lines(const CollectivePrediction& prediction);

// "calibrated +-3%"
std::string trust_label(const Trust& trust);
// The fields trust, band, trust_reason, low_us and high_us.
void add_trust(const Trust& trust, Duration time, Json& result);

}  // namespace ringcast
