// What many suites need: scratch files, the program's output, and the text of an error.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace ringcast::test {

using ::testing::HasSubstr;
using ::testing::Not;

// A path in a folder that is removed when the test program ends.
std::filesystem::path scratch_path(const std::string& name);
std::filesystem::path scratch_file(const std::string& name, const std::string& content);

// A path in the repository.
std::filesystem::path source_path(const std::string& relative);

// The message of the InputError that `action` throws; a test failure if it throws none.
std::string error_of(const std::function<void()>& action);

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

// Runs the built program in the repository's root.
Outcome run_ringcast(const std::vector<std::string>& arguments);

// Runs a shell command in `folder`, with the built program on the PATH as ringcast.
Outcome run_shell(const std::string& command, const std::filesystem::path& folder);

}  // namespace ringcast::test
