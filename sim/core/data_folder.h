// Where the shipped data and the helper are.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ringcast {

// A file or folder of the shipped data ("models", "facts/hosts") under $RINGCAST_DATA, under the preferred root, under
// share/ringcast beside the program, in the source tree that was built, or under the install prefix: the first that
// exists.
std::filesystem::path data_path(const std::string& relative);
// Empty, unless a program that links the library sets it.
std::filesystem::path& preferred_data_root();

// The names in a data folder, without extensions, sorted.
std::vector<std::string> shipped_names(const std::string& kind);

bool is_shipped(const std::string& kind, const std::string& name);

// The helper ringcast-engine: $RINGCAST_ENGINE, or the first that exists of those in the installed tree of the
// preferred root or of the program, beside the program, in the build folder, and under the install prefix.
std::filesystem::path engine_path();

// The running program; empty in a root without /proc.
std::filesystem::path program_path();

}  // namespace ringcast
