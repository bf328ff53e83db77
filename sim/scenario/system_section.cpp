#include "sim/scenario/system_section.h"

#include <nlohmann/json.hpp>

#include "sim/collective/library/variables.h"
#include "sim/core/data_folder.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

// A bare word that names no file is left as it is, so that the error can suggest a shipped name.
std::string shipped_or_path(const std::string& name, const std::string& kind, InputFiles& files) {
  if (name.empty()) return name;

  std::error_code ignored;
  const bool unknown_word = name.find_first_of("./") == std::string::npos &&
                            !std::filesystem::exists(files.folder / name, ignored) &&
                            !std::filesystem::exists(name, ignored);
  const bool is_product =
      kind == "models" && is_shipped_model(name) && !std::filesystem::exists(files.folder / name, ignored);
  return unknown_word || is_product || is_shipped(kind, name) ? name : files.add(name);
}

// The list [3] is GPU 3, where the number 3 is a count.
std::string typed_rank_list(const JsonView& value) {
  const std::vector<std::string> texts = texts_in(value);
  if (texts.empty()) fail_at(value.place(), "lists nothing");
  return join(texts, ",") + (value.is_array() && texts.size() == 1 ? "," : "");
}

// {"2-3": "mi325x-8"}, or {"2-3": {"topology": ..., "model": ...}}.
std::vector<std::string> node_types_in(const JsonView& value, InputFiles& files) {
  std::vector<std::string> types;
  for (const auto& [nodes, type] : value.members()) {
    if (type.is_object()) type.allow_only({"topology", "model"});
    const auto model = type.is_object() ? type.find("model") : std::nullopt;
    types.push_back(
        NodeTypeOption{nodes, shipped_or_path((type.is_object() ? type["topology"] : type).text(), "topologies", files),
                       model ? shipped_or_path(model->text(), "models", files) : ""}
            .text());
  }
  return types;
}

// A bare word that names no file is left as it is, so that the error can suggest a kind.
std::string network_text(const JsonView& value, InputFiles& files) {
  if (!value.is_object()) return value.text();
  std::vector<std::string> keys{"kind", "file"};
  keys.insert(keys.end(), network_settings().begin(), network_settings().end());
  value.allow_only(keys);
  std::string text = value["kind"].text();
  std::error_code ignored;
  if (!is_network_kind(text) &&
      (text.find_first_of("./") != std::string::npos || std::filesystem::exists(files.folder / text, ignored)))
    text = files.add(text);
  for (const auto& [key, setting] : value.members()) {
    if (key != "kind") text += fmt::format(",{}={}", key, setting.text());
  }
  return text;
}

bool names_a_file(std::string_view variable) { return upper(variable).ends_with("_FILE"); }

std::vector<std::string> variables_in(const JsonView& env, InputFiles& files) {
  if (env.is_array()) return texts_in(env);
  std::vector<std::string> variables;
  for (const auto& [name, value] : env.members()) {
    variables.push_back(name + "=" + (names_a_file(name) ? files.add(value.text()) : value.text()));
  }
  return variables;
}

// The files that it names are inputs too. What is wrong with it is said when a point reads it.
std::string conf_file_in(const JsonView& value, InputFiles& files) {
  std::string path = files.add(value.text());
  try {
    Warnings ignored;
    for (const std::string& setting : read_conf_file(path, ignored)) {
      const std::size_t equals = setting.find('=');
      if (names_a_file(setting.substr(0, equals))) files.paths.push_back(setting.substr(equals + 1));
    }
  } catch (const InputError&) {
    return path;
  }
  return path;
}

// NAME=VALUE texts as an object; nothing if one has another form, which its reader then reports.
std::optional<Json> assignments_object(const Json& texts) {
  Json object = Json::object();
  for (const Json& item : texts) {
    const std::string text = item.is_string() ? item.get<std::string>() : "";
    const auto equals = text.find('=');
    if (equals == std::string::npos) return std::nullopt;
    object[std::string(trim(text.substr(0, equals)))] = trim(std::string_view(text).substr(equals + 1));
  }
  return object;
}

}  // namespace

const std::vector<std::string>& system_keys() {
  static const std::vector<std::string> keys{
      "topology", "nodes", "gpus", "ranks",      "network",  "model",     "launch",   "library", "graph",    "tuner",
      "msccl",    "env",   "set",  "node_types", "scale_up", "transport", "env_file", "hosts",   "placement"};
  return keys;
}

std::string host_list_in(const JsonView& value, InputFiles& files) {
  const std::string text = join(texts_in(value), ",");
  if (text.empty()) fail_at(value.place(), "lists no host");
  std::error_code ignored;
  return contains(text, "/") || std::filesystem::exists(files.folder / text, ignored) ? files.add(text) : text;
}

SystemOptions read_system_section(const JsonView& system, InputFiles& files) {
  system.allow_only(system_keys());
  SystemOptions options;
  for (const auto& member : system.members()) {
    const std::string& key = member.first;
    const JsonView& value = member.second;
    if (key == "topology") options.topology = shipped_or_path(value.text(), "topologies", files);
    if (key == "model") options.model = shipped_or_path(value.text(), "models", files);
    if (key == "nodes") options.nodes = value.is_number() ? text_of(value.number()) : value.text();
    if (key == "node_types") options.node_types = node_types_in(value, files);
    if (key == "scale_up") options.scale_up = value.is_number() ? text_of(value.number()) : value.text();
    if (key == "transport") options.transport = value.text();
    if (key == "gpus") options.gpus = value.is_number() ? text_of(value.number()) : typed_rank_list(value);
    if (key == "ranks") options.ranks = typed_rank_list(value);
    if (key == "network") options.network = network_text(value, files);
    if (key == "hosts") options.hosts = host_list_in(value, files);
    if (key == "placement") options.placement = value.text();
    if (key == "launch") options.launch = value.text();
    if (key == "library") options.library = value.text();
    if (key == "graph") options.graph = files.add(value.text());
    if (key == "tuner") options.tuner = files.add(value.text());
    if (key == "env_file") options.env_file = conf_file_in(value, files);
    if (key == "env") options.env = variables_in(value, files);
    if (key == "set") options.set = texts_in(value);
    if (key == "msccl") {
      for (const std::string& path : texts_in(value)) options.msccl.push_back(files.add(path));
    }
  }
  if (!options.launch.empty()) parse_word(system["launch"], parse_launch);
  return options;
}

void normalise_system(Json& system) {
  if (!system.is_object()) return;
  if (system.contains("set") && system["set"].is_string()) system["set"] = Json::array({system["set"]});
  if (system.contains("env") && system["env"].is_array()) {
    if (const auto object = assignments_object(system["env"])) system["env"] = *object;
  }
  if (!system.contains("network")) return;
  Json& network = system["network"];
  if (network.is_string()) {
    const auto object = assignments_object(split("kind=" + network.get<std::string>(), ","));
    if (!object) return;
    network = Json::object();
    for (const auto& setting : object->items()) network[lower(setting.key())] = setting.value();
  }
  if (network.is_object() && network.contains("file")) {
    const Json file = network["file"];
    network.erase("file");
    network["kind"] = file;
  }
}

}  // namespace ringcast
