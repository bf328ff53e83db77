// What InfiniBand's tools have in common: cables between ports of switches and adapters, most listed from both ends.
#pragma once

#include "sim/topology/fabric/files/fabric_file.h"

namespace ringcast {

struct IbPort {
  enum class Kind { unknown, adapter, of_switch, router };

  std::string device;  // its GUID, or else its LID
  int number = 0;
  Kind kind = Kind::unknown;
  std::string description;
  std::string guid;  // of the device, where the tool identifies it otherwise
};

struct IbCable {
  Place place;
  IbPort near, far;
  int lanes = 0;
  Bandwidth lane_rate;  // of data
};

// A lane's data rate, by a name such as NDR or by a signalling rate such as 106.25.
Bandwidth ib_lane_rate(std::string_view speed, const Place& place);
// "4x" or "4X"; nothing for any other word.
std::optional<int> ib_lanes(std::string_view width);
// What stands between the first and the last of the quotation marks `mark`.
std::string quoted_part(std::string_view text, char mark);

FabricFile infiniband_fabric(const std::vector<IbCable>& cables, std::string format);

}  // namespace ringcast
