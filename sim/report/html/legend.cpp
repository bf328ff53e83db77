#include "sim/report/html/legend.h"

namespace ringcast {

Pixel Legend::add(std::string_view name) {
  const double indent = kKeyWidth + 5, width = indent + drawn_width(name);
  if (next_.x > 0 && next_.x + width > svg_.width()) next_ = {0, bottom_ + kLineHeight / 2};
  const Pixel at = next_;
  const std::vector<std::string> lines = wrapped(name, svg_.width() - indent);
  svg_.lines({at.x + indent, at.y}, lines);
  next_.x += width + 10;
  bottom_ = at.y + (lines.size() - 0.5) * kLineHeight + 3;
  return {at.x + kKeyWidth / 2, at.y};
}

void Legend::add(std::string_view name, Fill fill) {
  const Pixel key = add(name);
  svg_.box({key.x - 5, key.y - 6}, 18, 12, fill_look(fill));
}

}  // namespace ringcast
