// The shipped facts about hosts, networks, libraries and frameworks: one JSON file each, in facts/KIND/. A file that is
// "like" another lists only what differs from it.
#pragma once

#include <memory>

#include "sim/core/json.h"

namespace ringcast {

inline constexpr int kFactVersion = 1;

struct Fact {
  std::string name;
  std::string file;
  std::shared_ptr<const Json> document;  // with all that it inherits, which "match" never is
  std::shared_ptr<const Json> as_written;

  JsonView root() const { return {*document, file}; }
  JsonView own() const { return {*as_written, file}; }
};

// `kind` is such as "hosts". The names are sorted.
std::vector<std::string> fact_names(const std::string& kind);
const Fact& load_fact(std::string_view kind, std::string_view name);

// From facts/defaults.json: the name of what stands in where nothing says which "host", "transport", "framework" or
// "overlap" applies.
std::string default_fact(const std::string& key);

}  // namespace ringcast
