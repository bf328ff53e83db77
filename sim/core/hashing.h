// Seeded choices that give the same digits on every machine and standard library.
#pragma once

#include <cstdint>

namespace ringcast {

// A hash of both, by the finaliser of SplitMix64.
constexpr std::uint64_t hash_with(std::uint64_t seed, std::uint64_t value) {
  std::uint64_t bits = seed + (value + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

// A number below `count`.
constexpr int pick_by_hash(std::uint64_t hash, std::uint64_t count) {
  return static_cast<int>(((hash >> 32U) * count) >> 32U);
}

}  // namespace ringcast
