#include "sim/device/products.h"

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "sim/core/data_folder.h"
#include "sim/core/files.h"
#include "sim/core/json.h"
#include "sim/core/text.h"
#include "sim/device/gpu.h"

namespace ringcast {
namespace {

std::set<std::filesystem::path> products_of(const std::string& arch) {
  std::set<std::filesystem::path> files;
  std::error_code none;
  for (const auto& entry : std::filesystem::directory_iterator(data_path("models") / arch / "products", none)) {
    if (entry.path().extension() == ".json") files.insert(entry.path());
  }
  return files;
}

}  // namespace

std::optional<std::filesystem::path> find_product(const std::string& name) {
  for (const std::string& arch : shipped_names("models")) {
    for (const auto& file : products_of(arch)) {
      if (file.stem() == lower(name)) return file;
    }
  }
  return std::nullopt;
}

std::vector<std::string> shipped_model_names() {
  std::vector<std::string> names = shipped_names("models");
  for (std::size_t arch = 0, count = names.size(); arch < count; ++arch) {
    for (const auto& file : products_of(names[arch])) names.push_back(file.stem().string());
  }
  return names;
}

bool is_shipped_model(const std::string& name) { return is_shipped("models", name) || find_product(name); }

std::string model_name_for(const GpuIds& gpu) {
  if (gpu.device.empty() || !is_shipped("models", gpu.arch)) return gpu.arch;
  thread_local std::map<std::filesystem::path, Json> known;
  for (const auto& file : products_of(gpu.arch)) {
    if (!known.contains(file)) known[file] = parse_json(read_text(file, mib(1)), file.string());
    const Json& product = known[file];
    const auto match = JsonView(product, file.string()).find("match");
    if (!match) continue;
    match->allow_only({"devices", "compute_units"});
    for (const JsonView& device : match->items_under("devices")) {
      if (!lower(device.text()).starts_with("0x"))
        fail_at(device.place(), "must be written as in a dump, such as 0x74a5");
    }
    const auto units = match->find("compute_units");
    if (match->lists("devices", gpu.device) && (!units || units->integer_range().holds(gpu.compute_units))) {
      return file.stem().string();
    }
  }
  return gpu.arch;
}

std::string nearest_architecture(const std::string& arch, bool linked) {
  // The digits of gfx90a are hexadecimal, and those of sm90 keep their order when read so.
  const auto number = [](const std::string& name) {
    return to_integer(name.substr(std::min(name.find_first_of("0123456789"), name.size())), 16).value_or(0);
  };
  const auto distance = [&](const std::string& other) {
    const bool lacks_links = linked && !read_gpu(load_model_file(other)).is_linked;
    return std::tuple(other[0] != arch[0], lacks_links, number(other) / 16 != number(arch) / 16,
                      std::abs(std::clamp<std::int64_t>(number(arch), 0, 1 << 20) - number(other)));
  };
  const std::vector<std::string> shipped = shipped_names("models");
  return *std::ranges::min_element(shipped, {}, distance);
}

}  // namespace ringcast
