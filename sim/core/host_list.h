// Lists of hosts as Slurm and mpirun take them.
#pragma once

#include <string>
#include <vector>

namespace ringcast {

inline constexpr std::size_t kMostHosts = 65536;

// node[01-04,07],login1, or a file with such a list or a host on each line. Each host comes once, in the order given.
std::vector<std::string> read_host_list(const std::string& list_or_file);

// The names of one list as Slurm's own files write it, in order and with any repeats.
std::vector<std::string> expand_host_list(std::string_view list);

// The reverse, in order of name and number.
std::string host_list_text(std::vector<std::string> hosts);

// Puts node9 before node10.
bool host_comes_before(const std::string& a, const std::string& b);

// As host_list_text, but past a few names or ranges it only counts the others.
std::string brief_host_list(std::vector<std::string> hosts);

// Whether a launcher's label is a host's name, and not a rank or a tag.
bool is_host_name(std::string_view label);

// What stays the same however a tool spells a host: its name in lower case, without a domain.
std::string host_key(const std::string& host);

}  // namespace ringcast
