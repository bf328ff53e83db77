// The fit of the shipped frameworks' terms, and its score with each source left out in turn.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ringcast {

// Rewrites ROOT/facts/frameworks. `data` has steps/runs.csv, which names each run's source, and the files that `tables`
// name.
void fit_frameworks(const std::vector<std::string>& tables, const std::filesystem::path& data,
                    const std::filesystem::path& root);

}  // namespace ringcast
