#include "sim/device/model_file.h"

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "sim/core/data_folder.h"
#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/device/model_migration.h"
#include "sim/device/products.h"

namespace ringcast {
namespace {

std::set<std::filesystem::path> model_parts(const std::filesystem::path& path, const std::string& name) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (!fs::exists(path, ignored)) fail("no model or file '{}'{}", name, suggestion(name, shipped_model_names()));
  if (!fs::is_directory(path)) return {path};
  std::set<fs::path> parts;
  for (const auto& entry : fs::directory_iterator(path)) {
    if (entry.path().extension() == ".json") parts.insert(entry.path());
  }
  if (parts.empty()) fail_at({name}, "this folder holds no model (*.json)");
  return parts;
}

using ModelTexts = std::map<std::string, std::string>;  // by file

// Parsing would be half the cost of a sweep's point, so the last model is kept for as long as its text is the same.
std::shared_ptr<const Json> parse_model_texts(ModelTexts texts) {
  thread_local std::pair<ModelTexts, std::shared_ptr<const Json>> last;
  if (last.first == texts) return last.second;
  auto document = std::make_shared<Json>(Json::object());
  for (const auto& [file, text] : texts) {
    Json part = parse_json(text, file);
    migrate_model(part, file);
    for (auto& [key, section] : part.items()) (*document)[key] = std::move(section);
  }
  last = {std::move(texts), document};
  return document;
}

std::string one_line(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

void append_model_text(const Json& value, const std::string& indent, std::string& text) {
  if (!value.is_structured()) {
    text += one_line(value);
    return;
  }
  const bool flat = std::none_of(value.begin(), value.end(), [](const Json& item) { return item.is_structured(); });
  if ((flat && value.is_array()) || value.empty()) {
    text += one_line(value);
    return;
  }
  const std::string inner = indent + "  ";
  text += value.is_object() ? "{" : "[";
  for (auto item = value.begin(); item != value.end(); ++item) {
    if (item != value.begin()) text += flat ? ", " : ",";
    if (!flat) text += "\n" + inner;
    if (value.is_object()) text += one_line(item.key()) + ": ";
    append_model_text(*item, inner, text);
  }
  text += (flat ? "" : "\n" + indent) + (value.is_object() ? "}" : "]");
}

ModelFile read_model_parts(const std::filesystem::path& path, const std::string& name, bool is_shipped) {
  ModelFile model{name};
  ModelTexts texts;
  for (const auto& part : model_parts(path, name)) {
    if (is_shipped && part.filename() == "kernels.json") {
      model.deferred = part.string();
    } else {
      texts[part.string()] = read_text(part, mib(16));
    }
  }
  model.document = parse_model_texts(std::move(texts));
  if (!model.root().find("arch")) fail_at({name}, "is not a GPU model: it has no 'arch'");
  return model;
}

// A product that changes its GPU's figures is not the one that the kernels were fitted on.
ModelFile read_product(const std::filesystem::path& file, const std::string& name) {
  Json product = parse_json(read_text(file, mib(1)), file.string());
  const JsonView root(product, file.string());
  root.version(kModelVersion);
  root.allow_only({"version", "note", "match", "gpu", "collectives", "steps"});
  const ModelFile base = read_model_parts(file.parent_path().parent_path(), name, true);
  // A misspelt key would silently keep the architecture's figure.
  std::vector<std::string> known{"last_level", "rated_share", "linked", "pcie_p2p", "pcie_generation"};
  const JsonView base_gpu = base.root()["gpu"];
  for (const auto& item : base_gpu.json().items()) known.push_back(item.key());
  if (const auto gpu = root.find("gpu")) gpu->allow_only(known);
  for (const char* section : {"gpu", "collectives"}) {
    if (product.contains(section) && product[section].is_object() && !product[section].contains("calibration"))
      product[section]["inherits_fits"] = true;
  }
  for (const char* own : {"version", "note", "match"}) product.erase(own);
  auto document = std::make_shared<Json>(*base.document);
  document->merge_patch(product);
  return {name, document, base.deferred};
}

}  // namespace

ModelFile load_model_file(const std::string& name) {
  // A sweep or a diagnosis builds hundreds of systems, and parsing the model would be most of what each costs.
  thread_local std::map<std::string, ModelFile> shipped;
  const std::filesystem::path folder = data_path("models");
  const std::string key = folder.string() + "/" + name;
  if (shipped.contains(key)) return shipped[key];
  if (is_shipped("models", name)) return shipped[key] = read_model_parts(folder / lower(name), name, true);
  // A file or folder of a product's name comes first: it may be older than the product.
  std::error_code ignored;
  const auto product = std::filesystem::exists(name, ignored) ? std::nullopt : find_product(name);
  return product ? shipped[key] = read_product(*product, name) : read_model_parts(name, name, false);
}

ModelFile whole(const ModelFile& model) {
  if (model.deferred.empty()) return model;
  thread_local std::map<std::shared_ptr<const Json>, std::shared_ptr<const Json>> known;
  auto& document = known[model.document];
  if (!document) {
    auto merged = std::make_shared<Json>(*model.document);
    merged->update(*parse_model_texts({{model.deferred, read_text(model.deferred, mib(16))}}));
    document = merged;
  }
  return {model.name, document};
}

double model_number(const JsonView& entry, std::string_view unit) {
  if (const auto given = entry["unit"].text(); given != unit) {
    fail_at(entry.place(), "the unit must be '{}', not '{}'", unit, given);
  }
  const double value = entry["value"].number();
  if (value < 0) fail_at(entry.place(), "must not be negative");
  return value;
}

Json model_entry(double value, std::string_view unit, std::string_view source) {
  return {{"value", Json::parse(fmt::format("{:.6g}", value))}, {"unit", unit}, {"source", source}};
}

std::string model_text(const Json& document) {
  std::string text;
  append_model_text(document, "", text);
  return text + "\n";
}

}  // namespace ringcast
