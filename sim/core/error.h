// Errors and warnings about the user's input. An InputError is one line, and ends the program with status 2.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace ringcast {

struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Of an error that is not the input's fault.
inline std::string failure_text(const std::exception& error) {
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what();
}

// Where something stands in the input. Lines count from 1; 0 means the file as a whole.
struct Place {
  std::string file;
  std::size_t line = 0;

  bool operator==(const Place&) const = default;
  std::string text() const { return line == 0 ? file : fmt::format("{}:{}", file, line); }
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw InputError(fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void fail_at(const Place& place, fmt::format_string<Args...> format, Args&&... args) {
  throw InputError(place.text() + ": " + fmt::format(format, std::forward<Args>(args)...));
}

// Runs `action`; an InputError from it gains `place` as a prefix.
template <class Action>
decltype(auto) at_place(const Place& place, const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    fail_at(place, "{}", error.what());
  }
}

// Warnings travel with the result; only the command line prints them.
using Warnings = std::vector<std::string>;

template <class... Args>
void warn(Warnings& warnings, fmt::format_string<Args...> format, Args&&... args) {
  std::string message = fmt::format(format, std::forward<Args>(args)...);
  if (std::find(warnings.begin(), warnings.end(), message) == warnings.end()) warnings.push_back(std::move(message));
}

}  // namespace ringcast
