#include "sim/compare/diagnose/host_names.h"

#include <algorithm>

#include "sim/core/host_list.h"
#include "sim/core/text.h"

namespace ringcast {

std::string HostNames::add(const std::string& host) {
  std::vector<std::string>& alike = by_key_[host_key(host)];
  const std::string own = lower(host) + ".";
  for (const std::string& known : alike) {
    const std::string other = lower(known) + ".";
    if (own.starts_with(other) || other.starts_with(own)) return known;
  }
  return alike.emplace_back(host);
}

std::vector<std::string> HostNames::in_path(const std::string& path) const {
  std::vector<std::string> parts = split(lower(path), "/"), hosts;
  for (; !parts.empty() && hosts.empty(); parts.pop_back()) {
    const std::string& part = parts.back();
    const auto is_edge = [&](std::size_t at) {
      return at == part.size() || std::isalnum(static_cast<unsigned char>(part[at])) == 0;
    };
    for (std::size_t start = 0; start < part.size(); ++start) {
      if (start > 0 && !is_edge(start - 1)) continue;
      // The longest name counts, so that gpu-1 is not found in gpu-1-2.
      for (std::size_t end = part.size(); end > start; --end) {
        const auto found = is_edge(end) ? by_key_.find(part.substr(start, end - start)) : by_key_.end();
        if (found == by_key_.end()) continue;
        if (found->second.size() == 1 && std::ranges::count(hosts, found->second[0]) == 0)
          hosts.push_back(found->second[0]);
        start = end;
      }
    }
  }
  return hosts;
}

}  // namespace ringcast
