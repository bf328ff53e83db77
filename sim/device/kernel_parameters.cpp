#include "sim/device/kernel_parameters.h"

namespace ringcast {

std::span<const ParameterSpec<GemmParameters>> specs_of(const GemmParameters&) {
  using P = GemmParameters;
  static constexpr ParameterSpec<P> specs[] = {
      {"launch", "us", &P::launch_us, 1.5, 200},
      {"efficiency", "ratio", &P::efficiency, 0.05, 1},
      {"throttling", "ratio", &P::throttling, 0.85, 1.15, true},
      {"operand_rate", "B/clock", &P::operand_rate, 20, 20000, true},
      {"fill_rate", "B/clock", &P::fill_rate, 16, 128, true},
      {"store_rate", "B/clock", &P::store_rate, 2, 256, true},
      {"step_cycles", "cycles", &P::step_cycles, 5, 5000, true},
      {"step_growth", "cycles", &P::step_growth, 0.02, 100},
      {"start_cycles", "cycles", &P::start_cycles, 50, 30000, true},
      {"group_cycles", "cycles", &P::group_cycles, 10, 3000},
      {"tail", "ratio", &P::tail, 0, 1},
      {"split", "us", &P::split_us, 0.1, 200},
      {"read_efficiency", "ratio", &P::read_efficiency, 0.05, 1},
      {"write_efficiency", "ratio", &P::write_efficiency, 0.05, 1},
      {"cached", "ratio", &P::cached, 0, 1},
      {"l2_efficiency", "ratio", &P::l2_efficiency, 0.3, 4, true},
      {"exposure", "ratio", &P::exposure, 0, 1.4},
      {"largest_tile", "count", &P::largest_tile, 16, 256},
      {"uneven_tiles", "count", &P::uneven_tiles, 0, 1},
      {"smallest_tile", "count", &P::smallest_tile, 16, 256},
      {"most_splits", "count", &P::most_splits, 1, 16},
      {"lookahead", "count", &P::lookahead, 0.1, 16},
      {"late_stores", "ratio", &P::late_stores, 0, 1},
      {"narrow_cycles", "cycles", &P::narrow_cycles, 0, 1},
  };
  return specs;
}

std::span<const ParameterSpec<AttentionParameters>> specs_of(const AttentionParameters&) {
  using P = AttentionParameters;
  static constexpr ParameterSpec<P> specs[] = {
      {"launch", "us", &P::launch_us, 0.2, 200},
      {"efficiency", "ratio", &P::efficiency, 0.05, 1},
      {"throttling", "ratio", &P::throttling, 0, 1.15},
      {"score_operations", "count", &P::score_operations, 0.2, 100},
      {"key_cycles", "cycles", &P::key_cycles, 1, 1000},
      {"group_cycles", "cycles", &P::group_cycles, 10, 50000},
      {"tail", "ratio", &P::tail, 0, 1},
      {"backward_efficiency", "ratio", &P::backward_efficiency, 0.05, 1},
      {"exposure", "ratio", &P::exposure, 0, 1.4},
      {"tile", "count", &P::tile, 64, 256},
      {"paired", "count", &P::paired, 0, 1},
      {"imbalance", "ratio", &P::imbalance, 0, 1},
      {"query_passes", "count", &P::query_passes, 0, 20},
      {"shared_key_passes", "count", &P::shared_key_passes, 0, 20},
      {"wide_efficiency", "ratio", &P::wide_efficiency, 0.05, 1.2},
      {"memory_efficiency", "ratio", &P::memory_efficiency, 0.05, 1.15},
      {"decode_tile", "count", &P::decode_tile, 16, 128},
      {"decode_groups", "count", &P::decode_groups, 1, 16},
  };
  return specs;
}

std::span<const ParameterSpec<ExpertParameters>> specs_of(const ExpertParameters&) {
  using P = ExpertParameters;
  static constexpr ParameterSpec<P> specs[] = {
      {"launch", "us", &P::launch_us, 1.5, 200},
      {"efficiency", "ratio", &P::efficiency, 0.05, 1},
      {"throttling", "ratio", &P::throttling, 0.85, 1.15},
      {"operand_rate", "B/clock", &P::operand_rate, 10, 20000},
      {"step_cycles", "cycles", &P::step_cycles, 5, 5000},
      {"group_cycles", "cycles", &P::group_cycles, 10, 30000},
      {"read_efficiency", "ratio", &P::read_efficiency, 0.05, 1},
      {"sum_efficiency", "ratio", &P::sum_efficiency, 0.05, 2},
      {"exposure", "ratio", &P::exposure, 0, 1.4},
  };
  return specs;
}

std::span<const ParameterSpec<RowParameters>> specs_of(const RowParameters&) {
  using P = RowParameters;
  static constexpr ParameterSpec<P> specs[] = {
      {"launch", "us", &P::launch_us, 0.2, 200},
      {"efficiency", "ratio", &P::efficiency, 0.05, 1},
      {"row_cycles", "cycles", &P::row_cycles, 10, 50000},
      {"long_cycles", "cycles", &P::long_cycles, 0.01, 100},
      {"short_cycles", "cycles", &P::short_cycles, 0.01, 100},
      {"long_rows", "count", &P::long_rows, 1, 32},
      {"short_rows", "count", &P::short_rows, 1, 64},
      {"in_series", "ratio", &P::in_series, 0, 1},
  };
  return specs;
}

std::span<const ParameterSpec<StreamingParameters>> specs_of(const StreamingParameters&) {
  using P = StreamingParameters;
  static constexpr ParameterSpec<P> specs[] = {
      {"launch", "us", &P::launch_us, 0.2, 200},
      {"ramp", "us", &P::ramp_us, 0, 5},
      {"read_efficiency", "ratio", &P::read_efficiency, 0.05, 1},
      {"write_efficiency", "ratio", &P::write_efficiency, 0.05, 1},
      {"turnaround", "ratio", &P::turnaround, 0, 0.5},
      {"unit_rate", "B/clock", &P::unit_rate, 4, 256},
      {"l2_efficiency", "ratio", &P::l2_efficiency, 0.3, 4},
      {"l2_full", "ratio", &P::l2_full, 0.05, 2},
      {"l2_fade", "ratio", &P::l2_fade, 0.05, 2},
      {"last_level_efficiency", "ratio", &P::last_level_efficiency, 0.1, 2},
      {"last_level_full", "ratio", &P::last_level_full, 0.05, 2},
      {"last_level_fade", "ratio", &P::last_level_fade, 0.05, 2},
      {"reduction", "us", &P::reduction_us, 0, 20},
      {"row_efficiency", "ratio", &P::row_efficiency, 0.05, 1},
  };
  return specs;
}

std::span<const ParameterSpec<TiledParameters>> specs_of(const TiledParameters&) {
  using P = TiledParameters;
  static constexpr ParameterSpec<P> specs[] = {
      {"launch", "us", &P::launch_us, 0.2, 200},
      {"memory_efficiency", "ratio", &P::memory_efficiency, 0.1, 1.1},
      {"segment_bytes", "B", &P::segment_bytes, 0, 128},
      {"dispatch_cycles", "cycles", &P::dispatch_cycles, 1, 2000},
      {"latencies", "count", &P::latencies, 0.1, 20},
      {"element_cycles", "cycles", &P::element_cycles, 1, 2000},
      {"setup_instructions", "count", &P::setup_instructions, 1, 500},
      {"instructions", "count", &P::instructions, 1, 200},
      {"lds_cycles", "cycles", &P::lds_cycles, 0.25, 32},
      {"line_cycles", "cycles", &P::line_cycles, 0.1, 32},
      {"exposure", "ratio", &P::exposure, 0, 1.4},
      {"memory_overlap", "ratio", &P::memory_overlap, 0, 1},
  };
  return specs;
}

std::span<const ParameterSpec<XgemmParameters>> specs_of(const XgemmParameters&) {
  using P = XgemmParameters;
  static constexpr ParameterSpec<P> specs[] = {
      {"launch", "us", &P::launch_us, 0.2, 200},       {"efficiency", "ratio", &P::efficiency, 0.05, 1},
      {"load_rate", "B/clock", &P::load_rate, 8, 512}, {"step_cycles", "cycles", &P::step_cycles, 5, 5000},
      {"exposure", "ratio", &P::exposure, 0, 1.4},
  };
  return specs;
}

std::span<const ParameterSpec<CountParameters>> specs_of(const CountParameters&) {
  using P = CountParameters;
  static constexpr ParameterSpec<P> specs[] = {
      {"launch", "us", &P::launch_us, 0.2, 200},
      {"matrix_efficiency", "ratio", &P::matrix_efficiency, 0.05, 1},
      {"throttling", "ratio", &P::throttling, 0.8, 1.5},
      {"vector_efficiency", "ratio", &P::vector_efficiency, 0.05, 1},
      {"vector_power", "ratio", &P::vector_power, 0.05, 2},
      {"lds_cycles", "cycles", &P::lds_cycles, 0.25, 32},
      {"l1_cycles", "cycles", &P::l1_cycles, 0.25, 8},
      {"address_cycles", "cycles", &P::address_cycles, 1, 64},
      {"l2_efficiency", "ratio", &P::l2_efficiency, 0.3, 4},
      {"read_efficiency", "ratio", &P::read_efficiency, 0.05, 1},
      {"write_efficiency", "ratio", &P::write_efficiency, 0.05, 1},
      {"wave_cycles", "cycles", &P::wave_cycles, 1, 500},
      {"wave_bytes", "B", &P::wave_bytes, 128, 8192},
      {"latencies", "count", &P::latencies, 0.1, 20},
      {"exposure", "ratio", &P::exposure, 0, 1.4},
  };
  return specs;
}

}  // namespace ringcast
