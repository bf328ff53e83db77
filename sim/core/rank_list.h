// Lists of ranks as users type and read them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ringcast {

// "0,2,4-7", each below `count` and none twice.
std::vector<int> parse_rank_list(const std::string& text, std::string_view what, int count);

// The reverse, cut short with "..." past a few runs.
std::string rank_list_text(const std::vector<int>& ranks);

}  // namespace ringcast
