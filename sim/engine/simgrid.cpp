// The only file that includes SimGrid, and so the only one that knows how versions 3.32 and 4 differ.
#include "sim/engine/simgrid.h"

#include <cmath>
#include <simgrid/kernel/Timer.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <simgrid/s4u/NetZone.hpp>
#include <unordered_map>

// This one compiles only after the others.
#include <simgrid/version.h>

namespace ringcast {
namespace {

namespace s4u = simgrid::s4u;

// A plain max-min model: by default SimGrid imitates TCP, and resolves only nanoseconds.
void configure_simgrid() {
  xbt_log_control_set("root.thresh:critical");
  for (const char* option : {"network/model:CM02", "network/TCP-gamma:0", "network/crosstraffic:0"}) {
    s4u::Engine::set_config(option);
  }
}

#if SIMGRID_VERSION_MAJOR >= 4
s4u::NetZone* make_zone(s4u::Engine& engine) {
  s4u::Engine::set_config("precision/timing:1e-13");
  s4u::Engine::set_config("precision/work-amount:1e-9");
  return engine.get_netzone_root()->add_netzone_full("zone");
}
s4u::Host* make_host(s4u::NetZone* zone, const std::string& name) { return zone->add_host(name, 1.0); }
s4u::Link* make_link(s4u::NetZone* zone, const std::string& name, double rate) { return zone->add_link(name, rate); }
void make_route(s4u::NetZone* zone, s4u::Host* from, s4u::Host* to, const std::vector<s4u::LinkInRoute>& links) {
  zone->add_route(from, to, links, false);
}
void on_flow_end(const std::function<void(const s4u::Activity&)>& action) { s4u::Comm::on_completion_cb(action); }
#else
s4u::NetZone* make_zone(s4u::Engine& /*engine*/) {
  s4u::Engine::set_config("surf/precision:1e-13");
  s4u::Engine::set_config("maxmin/precision:1e-9");
  return s4u::create_full_zone("zone");
}
s4u::Host* make_host(s4u::NetZone* zone, const std::string& name) { return zone->create_host(name, 1.0); }
s4u::Link* make_link(s4u::NetZone* zone, const std::string& name, double rate) { return zone->create_link(name, rate); }
void make_route(s4u::NetZone* zone, s4u::Host* from, s4u::Host* to, const std::vector<s4u::LinkInRoute>& links) {
  zone->add_route(from->get_netpoint(), to->get_netpoint(), nullptr, nullptr, links, false);
}
void on_flow_end(const std::function<void(const s4u::Activity&)>& action) { s4u::Activity::on_completion_cb(action); }
#endif

}  // namespace

struct SimGrid::State {
  s4u::Engine engine{"ringcast"};
  double scale = 1;  // SimGrid counts whole bytes, so amounts are made large
  // A route joins two hosts, so R routes need sqrt(R) senders and as many receivers.
  std::size_t senders = 0;
  std::vector<s4u::Host*> hosts;
  std::vector<s4u::Link*> links;
  std::unordered_map<const s4u::Activity*, std::pair<s4u::CommPtr, int>> flows;
  s4u::CommPtr last_ended;  // SimGrid still uses a flow after announcing its end

  s4u::Host* from(std::size_t route) const { return hosts[route / senders]; }
  s4u::Host* to(std::size_t route) const { return hosts[senders + route % senders]; }
};

SimGrid::SimGrid(const Platform& platform, double largest_amount, std::function<void(int)> ended)
    : state_(std::make_unique<State>()) {
  State& state = *state_;
  configure_simgrid();
  state.scale = std::ldexp(1, 56 - std::ilogb(std::max(largest_amount, 1e-12)));
  s4u::NetZone* zone = make_zone(state.engine);
  state.senders = static_cast<std::size_t>(std::sqrt(platform.routes.size())) + 1;
  for (std::size_t i = 0; i < 2 * state.senders; ++i) state.hosts.push_back(make_host(zone, "h" + std::to_string(i)));
  for (const Platform::Link& link : platform.links) {
    state.links.push_back(make_link(zone, "l" + std::to_string(state.links.size()), link.capacity * state.scale));
  }
  std::vector<s4u::LinkInRoute> links;
  for (std::size_t route = 0; route < platform.routes.size(); ++route) {
    links.clear();
    for (const int link : platform.routes[route]) links.emplace_back(state.links[link]);
    make_route(zone, state.from(route), state.to(route), links);
  }
  zone->seal();
  state.engine.seal_platform();
  on_flow_end([&state, ended = std::move(ended)](const s4u::Activity& flow) {
    auto entry = state.flows.extract(&flow);
    if (entry.empty()) return;
    state.last_ended = std::move(entry.mapped().first);
    ended(entry.mapped().second);
  });
}

SimGrid::~SimGrid() = default;

void SimGrid::start_flow(int route, double amount, int tag) {
  const auto size = static_cast<std::uint64_t>(std::max(1.0, amount * state_->scale));
  s4u::CommPtr flow = s4u::Comm::sendto_async(state_->from(route), state_->to(route), size);
  const s4u::Activity* key = flow.get();
  state_->flows.emplace(key, std::pair(std::move(flow), tag));
}

void SimGrid::at(Duration time, std::function<void()> action) {
  simgrid::kernel::timer::Timer::set(time.value, std::move(action));
}

void SimGrid::set_capacity(int link, double capacity) { state_->links[link]->set_bandwidth(capacity * state_->scale); }

Duration SimGrid::now() const { return seconds(s4u::Engine::get_clock()); }

void SimGrid::run() { state_->engine.run(); }

}  // namespace ringcast
