// The lines that explain one result of a scenario.
#pragma once

#include "sim/report/text/table.h"
#include "sim/scenario/result.h"

namespace ringcast {

// Empty if it has no explanation.
std::string explanation_text(const Result& result);
// Empty if it has no flip.
std::string flip_text(const Result& result);

// The parts of an explanation. The facts are pairs of a label and its text, with no header.
Table explanation_facts(const Result& result);
// Rank groups whose times read alike share a row.
Table rank_groups_table(const StepSummary& step);
Table work_table(const StepSummary& step, const std::vector<WorkTotal>& totals);
Table calls_table(const StepSummary& step);
// " of ranks 0-7", or empty if all ranks do the same.
std::string of_busiest_ranks(const StepSummary& step);
// Cut short if it is very long, as a C++ kernel's may be.
std::string work_name(const std::string& name);

}  // namespace ringcast
