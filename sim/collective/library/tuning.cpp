// RCCL's figures are those of version 2.28.3 (ROCm/rccl); its corrections and generic constants were inferred from the
// estimates that it prints. NCCL's follow its tuning model (NVIDIA/nccl), and were checked only against measured runs.
#include "sim/collective/library/tuning.h"

#include "sim/core/text.h"

namespace ringcast {
namespace {

using Factors = std::vector<double>;
using Triple = ByProtocol<double>;

std::array<Triple, 3> always(Triple values) { return {values, values, values}; }

Tuning rccl_generic() {
  static const Factors tree_ll{.1, .2, .1, .1, .9, .3, .4, .1, .2, .4, .2, .1};
  static const Factors tree_simple{.2, 1, .1, .1, .7, .2, .4, .1, .1, .3, .4, .3, .6,
                                   .8, 1, 1,  1,  1,  .9, .8, .8, .8, .8, .8, .9};
  static const Factors ring_ll{.1, .1, .1, .1, .1, .1, .1, .1, .2};
  static const Factors ring_simple{1, .8, .2, 1, 1, .3, 1, .1, .1, .2, .2, .1, .5, 1};
  return {.name = "rccl",
          .channel_speed = gb_per_s(24),
          .pxn_from_ranks = kMostRanks + 1,
          .ring = {.base_us = {12, 12, 17},
                   .fabric_us = {.8, .8, 3.6},
                   .pcie_us = {2.2, 2.2, 5.7},
                   .network_us = {9.8, 9.8, 15},
                   .ratio = always({.04, .04, 1}),
                   .correction = {&ring_ll, &ring_ll, &ring_simple}},
          .tree = {.base_us = {12, 12, 17},
                   .fabric_us = {.8, .8, 2.5},
                   .pcie_us = {2.2, 2.2, 5.7},
                   .network_us = {11.8, 11.8, 20.8},
                   .ratio = always({.04, .04, .91}),
                   .correction = {&tree_ll, &tree_ll, &tree_simple}}};
}

Tuning rccl_gfx942() {
  using enum Collective;
  static const Factors tree_ll{.1, .1, .1, .1, .1, .1, 1, 1, 1, 1, 1, .6, 1, .9, 1, 1, .1};
  static const Factors tree_simple{.1, .1, .1, .1, .1, .1, .1, .1, .1, .1, .1, .1, .1,
                                   .1, .1, .7, 1,  1,  1,  1,  1,  .7, .7, .5, .6};
  static const Factors ring_ll{.1, .1, .1, .1, .1, .1, .1, .1, .1, .1, .1, .1, .1, 1, .7};
  static const Factors ring_simple{.1, .1, .1, .1, .1, .1, .1, .1, .1, .1, .1, .1, .1,
                                   .1, .1, .1, .1, .1, .1, .1, .1, .1, .7, .2, 1};
  Tuning tuning = rccl_generic();
  tuning.name = "gfx942";
  tuning.pxn_from_ranks = 64;
  tuning.mi300_rules = tuning.ll128 = true;
  tuning.ring.fabric_us = {.8, .8, 2.1};
  tuning.ring.network_us = {9.5, 9.5, 320};
  tuning.ring.ratio = always({.08, .08, 1});
  tuning.ring.correction = {&ring_ll, &ring_ll, &ring_simple};
  tuning.tree.fabric_us = {.9, .9, 2.3};
  tuning.tree.network_us = {10.5, 10.5, 25};
  tuning.tree.ratio = {{{.06, .06, 0}, {.06, .06, .11}, {.06, .06, .59}}};
  tuning.tree.correction = {&tree_ll, &tree_ll, &tree_simple};
  tuning.ranges = {{all_reduce, 524288, 524289, 4415057, 3.8},
                   {all_gather, 98304, 98305, 5046272},
                   {reduce_scatter, 655360, 131073, 3211264},
                   {broadcast, 8192, 8193, 33554432},
                   {reduce, 4096, 4097, 16777216}};
  tuning.reduce_scatter_ll_most = bytes(352128);
  tuning.direct_all_gather_most = mib(4);
  return tuning;
}

// Its ranges are known only to the power of two.
Tuning rccl_gfx950() {
  using enum Collective;
  static const Factors tree_ll128{.1, .1, .1, .1, .1, .1, 1, 1, 1, 1, 1, .6, 1, .9, 1, 1, 1, 1, 1, 2, 2, 1};
  static const Factors tree_simple{.1, .1, .1, .1, .1, .1, .1, .1, .1, .1, .1,  .1, .1,
                                   .1, .4, .7, 1,  .1, .1, .2, .2, .1, .7, .15, .7};
  static const Factors ring_simple{.1, .1, .1, .1, .1, .1, .1, .1, .1, .1, .1, .1, .1,
                                   .1, .1, .1, .1, .1, .1, .2, .9, .1, 1,  .1, .6, 1};
  Tuning tuning = rccl_gfx942();
  tuning.name = "gfx950";
  tuning.threads = 512;
  tuning.pxn_from_ranks = 32;
  tuning.ring.ratio[0].ll = .01;
  tuning.ring.correction.simple = &ring_simple;
  tuning.tree.correction.ll128 = &tree_ll128;
  tuning.tree.correction.simple = &tree_simple;
  tuning.ranges = {{all_reduce, mib(0.25).value, mib(0.25).value + 1, mib(64).value, 4},
                   {all_gather, 98304, 98305, mib(8).value},
                   {reduce_scatter, 65536, 65537, mib(8).value},
                   {broadcast, 2048, 2049, mib(16).value},
                   {reduce, 8192, 8193, mib(16).value}};
  tuning.reduce_scatter_ll_most = mib(1);
  tuning.direct_all_gather_most = mib(8);
  return tuning;
}

// The arrays hold caps in GB/s for 1, 2, and more nodes.
Tuning nccl(const std::string& name, double channel_speed, std::array<double, 3> ll, double ll128_per_channel,
            std::array<double, 3> tree_ll128_per_channel, std::array<double, 3> tree_per_channel, double nvls) {
  static const Factors tree_ll{1, 1, 1, 1, .9, .8, .7, .7, .7, .7, .6, .5, .4, .4, .5, .6, .7, .8, .9, 1};
  static const Factors tree_ll128{1, 1, 1, 1, 1, .9, .8, .8, .8, .7, .6, .6, .6, .6, .6, .6, .8, .9, .9, .9, .9, 1};
  static const Factors tree_simple{.9, .9, .9, .9, .9, .9, .9, .8, .7, .6, .6, .5,
                                   .5, .5, .5, .6, .7, .8, .7, .7, .8, .9, .9, 1};
  Tuning tuning{.name = name,
                .channel_speed = gb_per_s(channel_speed),
                .threads = 512,
                .ll128 = true,
                .nvls_efficiency = nvls,
                .ring = {.base_us = {6.6, 14, 8.4},
                         .fabric_us = {.6, 1.9, 3.4},
                         .pcie_us = {1, 2.5, 5.7},
                         .network_us = {2.7, 4, 14},
                         .ratio = always({.5, .92, 1})},
                .tree = {.base_us = {6.8, 14, 8.4},
                         .fabric_us = {.6, 1.25, 4},
                         .pcie_us = {1, 1.9, 4},
                         .network_us = {5, 8.5, 14},
                         .ratio = {{{.24, .72, .92}, {.24, .86, .92}, {.24, .86, .92}}},
                         .correction = {&tree_ll, &tree_ll128, &tree_simple}}};
  for (std::size_t scale = 0; scale < 3; ++scale) {
    tuning.ring.cap.at(scale).ll = tuning.tree.cap.at(scale).ll = ll.at(scale);
    tuning.ring.cap_per_channel.at(scale).ll128 = ll128_per_channel;
    tuning.tree.cap_per_channel.at(scale) = {tree_per_channel.at(scale) / 3.8, tree_ll128_per_channel.at(scale),
                                             tree_per_channel.at(scale)};
  }
  return tuning;
}

}  // namespace

const Tuning& find_tuning(const std::string& name) {
  static const std::vector<Tuning> families{
      rccl_generic(),
      rccl_gfx942(),
      rccl_gfx950(),
      nccl("volta", 20, {39, 39, 20.4}, 20, {20, 20, 20}, {26.5, 18.5, 10}, 0),
      nccl("ampere", 20, {87.7, 22.5, 19}, 20, {20, 20, 20}, {24, 23.6, 17.8}, 0),
      nccl("hopper", 30, {141, 45, 35}, 36.7, {36.7, 36.7, 29}, {38.7, 41.4, 36}, 0.85),
      nccl("blackwell", 45, {282, 90, 70}, 73.4, {55.6, 31.7, 20}, {70, 42.8, 24}, 0.74)};
  std::vector<std::string_view> names;
  names.reserve(families.size());
  for (const Tuning& family : families) names.emplace_back(family.name);
  return families[choose(name, "tuning family", names)];
}

}  // namespace ringcast
