// The shipped GPUs: an architecture is a folder in models/, and its products are small overrides in products/ there.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace ringcast {

// The file of a shipped product, such as mi325x. The folder two levels above it is its architecture's.
std::optional<std::filesystem::path> find_product(const std::string& name);

// Architectures, then products.
std::vector<std::string> shipped_model_names();
bool is_shipped_model(const std::string& name);

// What a dump says of a GPU.
struct GpuIds {
  std::string arch;
  std::string device;     // its PCI device id, such as 0x74a5; may be empty
  int compute_units = 0;  // 0 if it is not given

  bool operator==(const GpuIds&) const = default;
};

// The name of the product whose "match" fits, or else of the architecture.
std::string model_name_for(const GpuIds& gpu);

// The shipped architecture that is most like one without a model. `linked` says that its GPUs have xGMI or NVLink.
std::string nearest_architecture(const std::string& arch, bool linked);

}  // namespace ringcast
