// A GPU model as stored: one JSON document with a section for each job ("gpu", "kernels", "collectives"). A shipped
// model is a folder whose files each hold some sections. A hardware number is {"value", "unit", "source"}.
#pragma once

#include <memory>
#include <string>

#include "sim/core/json.h"

namespace ringcast {

inline constexpr int kModelVersion = 2;

struct ModelFile {
  std::string name;  // as the user gave it
  std::shared_ptr<const Json> document;
  // A shipped model's kernels are most of its text, and no collective needs them. They wait in this file for whole().
  std::string deferred;

  JsonView root() const { return {*document, name}; }
  std::string arch() const { return root()["arch"].text(); }
};

// `name` is a shipped architecture or product, or the path of a model file or folder.
ModelFile load_model_file(const std::string& name);

// With every section in its document.
ModelFile whole(const ModelFile& model);

// The value of the hardware number `entry`, which must be in `unit` and not negative.
double model_number(const JsonView& entry, std::string_view unit);

// A hardware number, rounded to six digits.
Json model_entry(double value, std::string_view unit, std::string_view source);

// The document as it is stored: indented, with each hardware number and each list of numbers on one line.
std::string model_text(const Json& document);

}  // namespace ringcast
