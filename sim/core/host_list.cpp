#include "sim/core/host_list.h"

#include <set>

#include "sim/core/error.h"
#include "sim/core/files.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr std::size_t kLongestHostName = 255;

void require_few_hosts(std::size_t count) {
  if (count > kMostHosts) fail("the list has more than the limit of {} hosts", kMostHosts);
}

// "01-03,7" gives 01, 02, 03 and 7.
std::vector<std::string> host_numbers(std::string_view ranges) {
  std::vector<std::string> numbers;
  for (const std::string& range : split(ranges, ",")) {
    const std::string first = range.substr(0, range.find('-'));
    const auto least = parse_integer(first, "a host's number", 0, INT32_MAX);
    const auto most =
        first == range ? least
                       : parse_integer(range.substr(first.size() + 1), "the end of a range of hosts", least, INT32_MAX);
    require_few_hosts(numbers.size() + most - least + 1);
    for (auto number = least; number <= most; ++number) numbers.push_back(fmt::format("{:0{}}", number, first.size()));
  }
  if (numbers.empty()) fail("a pair of brackets is empty");
  return numbers;
}

std::vector<std::string> expand_hosts(std::string_view pattern) {
  std::vector<std::string> hosts{""};
  while (!pattern.empty()) {
    const std::size_t open = std::min(pattern.find('['), pattern.size()), close = pattern.find(']');
    if (open == pattern.size() ? close < open : close < open || close == std::string_view::npos)
      fail("the brackets of '{}' do not pair up", pattern.substr(0, 100));
    const auto numbers = open == pattern.size() ? std::vector<std::string>{""}
                                                : host_numbers(pattern.substr(open + 1, close - open - 1));
    require_few_hosts(hosts.size() * numbers.size());
    if (hosts.back().size() + open + numbers.back().size() > kLongestHostName)
      fail("a host's name is longer than {} letters", kLongestHostName);
    std::vector<std::string> longer;
    for (const std::string& host : hosts) {
      for (const std::string& number : numbers)
        longer.push_back(fmt::format("{}{}{}", host, pattern.substr(0, open), number));
    }
    hosts = std::move(longer);
    pattern.remove_prefix(std::min(close, pattern.size() - 1) + 1);
  }
  return hosts;
}

// Commas and blanks separate them, except within brackets.
std::vector<std::string_view> host_patterns(std::string_view line) {
  std::vector<std::string_view> patterns;
  bool in_brackets = false;
  for (std::size_t start = 0, at = 0; at <= line.size(); ++at) {
    const char letter = at < line.size() ? line[at] : ',';
    if (letter == '[' || letter == ']') in_brackets = letter == '[';
    if (!contains(", \t;\"", {&letter, 1}) || (in_brackets && at < line.size())) continue;
    if (at > start) patterns.push_back(line.substr(start, at - start));
    start = at + 1;
  }
  return patterns;
}

void add_expanded(std::string_view pattern, std::vector<std::string>& hosts) {
  for (std::string& host : expand_hosts(pattern)) hosts.push_back(std::move(host));
  require_few_hosts(hosts.size());
}

// A host file may give slots, as in "node1 slots=8" or "node1:8".
void add_hosts(std::string_view line, std::vector<std::string>& hosts) {
  for (const std::string_view word : host_patterns(line.substr(0, line.find('#')))) {
    if (!contains(word, "=")) add_expanded(word.substr(0, word.find(':')), hosts);
  }
}

// So that a misspelt file is not taken for one host.
bool looks_like_a_file(const std::string& text) {
  const std::string name = lower(text);
  const std::set<std::string> endings{".txt", ".list", ".lst", ".hosts", ".conf", ".csv"};
  return contains(name, "/") || endings.contains(std::filesystem::path(name).extension()) || name == "hosts" ||
         contains(name, "hostfile") || contains(name, "machinefile");
}

struct NumberedHost {
  std::string stem, digits;

  explicit NumberedHost(const std::string& host)
      : stem(host.substr(0, host.find_last_not_of("0123456789") + 1)), digits(host.substr(stem.size())) {}
  bool is_followed_by(const NumberedHost& next) const {
    const auto number = to_integer(digits);
    return number && *number < INT32_MAX && next.digits == fmt::format("{:0{}}", *number + 1, digits.size());
  }
};

}  // namespace

std::vector<std::string> expand_host_list(std::string_view list) {
  std::vector<std::string> hosts;
  for (const std::string_view pattern : host_patterns(list)) add_expanded(pattern, hosts);
  return hosts;
}

std::vector<std::string> read_host_list(const std::string& list_or_file) {
  std::vector<std::string> hosts;
  std::error_code ignored;
  const auto status = std::filesystem::status(list_or_file, ignored);  // a host's logs may be in a folder of its name
  if ((std::filesystem::exists(status) && !std::filesystem::is_directory(status)) || looks_like_a_file(list_or_file)) {
    const std::string text = read_text(list_or_file, mib(16));
    Place place{list_or_file};
    for (const std::string_view line : split_lines(text)) {
      ++place.line;
      at_place(place, [&] { add_hosts(line, hosts); });
    }
  } else {
    at_place({"--hosts"}, [&] { add_hosts(list_or_file, hosts); });
  }
  std::set<std::string> seen;
  std::erase_if(hosts, [&](const std::string& host) { return !seen.insert(lower(host)).second; });
  if (hosts.empty()) fail_at({list_or_file}, "lists no host");
  return hosts;
}

bool host_comes_before(const std::string& a, const std::string& b) {
  const NumberedHost left(a), right(b);
  return std::tuple(left.stem, left.digits.size(), left.digits) <
         std::tuple(right.stem, right.digits.size(), right.digits);
}

std::string host_list_text(std::vector<std::string> hosts) {
  std::ranges::sort(hosts, host_comes_before);
  const std::vector<NumberedHost> sorted(hosts.begin(), hosts.end());
  std::vector<std::string> parts;
  for (std::size_t first = 0, end = 1; first < sorted.size(); first = end++) {
    std::string ranges = sorted[first].digits;
    for (; end < sorted.size() && !ranges.empty() && sorted[end].stem == sorted[first].stem; ++end) {
      const bool goes_on = end + 1 < sorted.size() && sorted[end + 1].stem == sorted[end].stem &&
                           sorted[end].is_followed_by(sorted[end + 1]);
      if (!sorted[end - 1].is_followed_by(sorted[end])) {
        ranges += "," + sorted[end].digits;
      } else if (!goes_on) {
        ranges += "-" + sorted[end].digits;
      }
    }
    parts.push_back(end == first + 1 ? hosts[first] : fmt::format("{}[{}]", sorted[first].stem, ranges));
  }
  return join(parts, ",");
}

std::string brief_host_list(std::vector<std::string> hosts) {
  constexpr std::size_t kWidest = 60;
  std::ranges::sort(hosts, host_comes_before);
  const std::size_t all = hosts.size();
  while (hosts.size() > 1 && host_list_text(hosts).size() > kWidest) hosts.resize(hosts.size() * 3 / 4);
  return host_list_text(hosts) + (hosts.size() < all ? fmt::format(" and {} more", all - hosts.size()) : "");
}

bool is_host_name(std::string_view label) {
  return !label.empty() && std::isalpha(static_cast<unsigned char>(label[0])) != 0;
}

std::string host_key(const std::string& host) {
  const std::string name = host.substr(0, host.find('.'));
  return lower(name.empty() || to_integer(name) ? host : name);
}

}  // namespace ringcast
