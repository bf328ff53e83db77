// An XML file, parsed within limits, whose errors name the line.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <pugixml.hpp>
#include <string>

#include "sim/core/error.h"
#include "sim/core/units.h"

namespace ringcast {

inline constexpr Bytes kLargestXml = mib(64);

inline constexpr int kDeepestXml = 64;

class XmlFile {
 public:
  // Text before the element `expected_root`, as in a copy from a web page, is skipped. Names become lower case.
  XmlFile(const std::filesystem::path& path, const std::string& expected_root);
  XmlFile(std::string text, std::string file, const std::string& expected_root);

  pugi::xml_node root() const { return document_.document_element(); }
  Place place(pugi::xml_node node) const;

  // Decimal, or hexadecimal after 0x. Absent and empty attributes give nothing.
  std::optional<std::int64_t> find_integer(pugi::xml_node node, const char* attribute, std::int64_t least,
                                           std::int64_t most) const;
  std::int64_t integer(pugi::xml_node node, const char* attribute, std::int64_t least, std::int64_t most) const;

 private:
  std::string file_;
  std::string text_;
  std::size_t start_ = 0;
  pugi::xml_document document_;
};

// The attribute, trimmed and in lower case.
std::string xml_word(pugi::xml_node node, const char* attribute);

}  // namespace ringcast
