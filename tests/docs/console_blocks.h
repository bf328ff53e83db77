// The console blocks of a Markdown page: commands after "$ ", each followed by what it prints.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace ringcast::test {

using Lines = std::vector<std::string>;

// `printed`, elided as `shown` is, where a line "..." stands for any number of lines. Each shown passage becomes the
// printed passage that is most like it.
Lines elide_like(const Lines& shown, const Lines& printed);

// The page with every command's output brought up to date. Runs the commands that start with ringcast, cat, cp, echo,
// grep, head or sed, except in a block that follows a comment "<!-- not run: REASON -->".
std::string refreshed_page(const std::string& page, const std::function<std::string(const std::string&)>& run);

}  // namespace ringcast::test
