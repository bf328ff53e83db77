// One name for each host, however its logs, its files and the user's list spell it.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace ringcast {

class HostNames {
 public:
  // The first spelling of a host is the one that is kept. Two different domains make two hosts.
  std::string add(const std::string& host);

  // The hosts that a path names as whole words, as logs/node3/a2a.txt or nccl_node1_node2.log do; of its last part that
  // names any.
  std::vector<std::string> in_path(const std::string& path) const;

 private:
  std::map<std::string, std::vector<std::string>> by_key_;
};

}  // namespace ringcast
