#include "sim/core/xml.h"

#include "sim/core/files.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

struct XmlNormaliser : pugi::xml_tree_walker {
  pugi::xml_node too_deep;

  bool for_each(pugi::xml_node& node) override {
    if (depth() > kDeepestXml) too_deep = node;
    if (node.type() == pugi::node_element) node.set_name(lower(node.name()).c_str());
    for (auto attribute : node.attributes()) attribute.set_name(lower(attribute.name()).c_str());
    return !too_deep;
  }
};

}  // namespace

XmlFile::XmlFile(const std::filesystem::path& path, const std::string& expected_root)
    : XmlFile(read_text(path, kLargestXml), path.string(), expected_root) {}

XmlFile::XmlFile(std::string text, std::string file, const std::string& expected_root)
    : file_(std::move(file)), text_(std::move(text)) {
  const auto first = text_.find('<');
  if (first == std::string::npos) fail_at({file_}, "is not XML: expected a <{}> element", expected_root);
  if (const auto root = text_.find("<" + expected_root);
      root != std::string::npos && !trim(std::string_view(text_).substr(0, first)).empty()) {
    start_ = root;
  }
  const auto parsed = document_.load_buffer(text_.data() + start_, text_.size() - start_);
  if (!parsed) {
    const bool at_end = start_ + parsed.offset + 2 >= text_.size();
    fail_at({file_, line_at(text_, start_ + parsed.offset)}, "not valid XML: {}{}", lower(parsed.description()),
            at_end ? "; the file seems cut short" : "");
  }
  XmlNormaliser normaliser;
  if (!document_.traverse(normaliser)) {
    fail_at(place(normaliser.too_deep), "elements are nested deeper than the limit of {}", kDeepestXml);
  }
  if (const auto second = root().next_sibling(root().name())) {
    fail_at(place(second), "a second <{}> starts here; give one to a file", second.name());
  }
}

Place XmlFile::place(pugi::xml_node node) const {
  return {file_, node.offset_debug() < 0 ? 0 : line_at(text_, start_ + node.offset_debug())};
}

std::optional<std::int64_t> XmlFile::find_integer(pugi::xml_node node, const char* attribute, std::int64_t least,
                                                  std::int64_t most) const {
  const std::string text = xml_word(node, attribute);
  if (text.empty()) return std::nullopt;
  const auto value = text.starts_with("0x") ? to_integer(text.substr(2), 16) : to_integer(text);
  if (!value || *value < least || *value > most) {
    fail_at(place(node), "{} of <{}> must be a whole number from {} to {}, not '{}'", attribute, node.name(), least,
            most, text);
  }
  return value;
}

std::int64_t XmlFile::integer(pugi::xml_node node, const char* attribute, std::int64_t least, std::int64_t most) const {
  const auto value = find_integer(node, attribute, least, most);
  if (!value) fail_at(place(node), "<{}> has no {}", node.name(), attribute);
  return *value;
}

std::string xml_word(pugi::xml_node node, const char* attribute) {
  return lower(trim(node.attribute(attribute).value()));
}

}  // namespace ringcast
