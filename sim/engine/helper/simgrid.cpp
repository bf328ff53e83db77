// The only file that includes SimGrid, and so the only one that knows how versions 3.32 and 4 differ.
#include "sim/engine/helper/simgrid.h"

#include <cmath>
#include <simgrid/kernel/Timer.hpp>
#include <simgrid/kernel/routing/NetZoneImpl.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <simgrid/s4u/NetZone.hpp>
#include <unordered_map>

// This one compiles only after the others.
#include <simgrid/version.h>

namespace ringcast {

namespace s4u = simgrid::s4u;
namespace routing = simgrid::kernel::routing;

// Every flow goes between the same two hosts, and is given its route as it starts. A table of all routes would take
// kilobytes for each.
class OneRouteZone : public routing::NetZoneImpl {
 public:
  OneRouteZone() : NetZoneImpl("zone") {}

  std::vector<simgrid::kernel::resource::StandardLinkImpl*> route;

 private:
  void get_local_route(const routing::NetPoint* /*from*/, const routing::NetPoint* /*to*/, routing::Route* into,
                       double* /*latency*/) override {
    into->link_list_ = route;
  }
};

namespace {

#if SIMGRID_VERSION_MAJOR >= 4
constexpr const char* kTimePrecision = "precision/timing";
constexpr const char* kAmountPrecision = "precision/work-amount";
OneRouteZone* make_zone(s4u::Engine& engine) {
  routing::NetZoneImpl* root = engine.get_netzone_root()->get_impl();
  auto* zone = new OneRouteZone;
  zone->set_parent(root);
  return zone;
}
s4u::Host* make_host(s4u::NetZone* zone, const std::string& name) { return zone->add_host(name, 1.0); }
s4u::Link* make_link(s4u::NetZone* zone, const std::string& name, double rate) { return zone->add_link(name, rate); }
void on_flow_end(const std::function<void(const s4u::Activity&)>& action) { s4u::Comm::on_completion_cb(action); }
#else
constexpr const char* kTimePrecision = "surf/precision";
constexpr const char* kAmountPrecision = "maxmin/precision";
OneRouteZone* make_zone(s4u::Engine& /*engine*/) { return new OneRouteZone; }
s4u::Host* make_host(s4u::NetZone* zone, const std::string& name) { return zone->create_host(name, 1.0); }
s4u::Link* make_link(s4u::NetZone* zone, const std::string& name, double rate) { return zone->create_link(name, rate); }
void on_flow_end(const std::function<void(const s4u::Activity&)>& action) { s4u::Activity::on_completion_cb(action); }
#endif

}  // namespace

struct SimGrid::Simulation {
  s4u::Engine engine{"ringcast"};
  OneRouteZone* zone = nullptr;  // the engine owns it
  s4u::Host *from = nullptr, *to = nullptr;
  double scale = 1;  // SimGrid counts whole bytes, so amounts are made large
  std::vector<s4u::Link*> links;
  std::unordered_map<const s4u::Activity*, std::pair<s4u::CommPtr, int>> flows;
  s4u::CommPtr last_ended;  // SimGrid still uses a flow after announcing its end
};

// A plain max-min model: by default SimGrid imitates TCP.
SimGrid::SimGrid() : state_(std::make_unique<Simulation>()) {
  xbt_log_control_set("root.thresh:critical");
  for (const char* option : {"network/model:CM02", "network/TCP-gamma:0", "network/crosstraffic:0"}) {
    s4u::Engine::set_config(option);
  }
  s4u::Engine::set_config(kAmountPrecision, 1e-9);
}

SimGrid::~SimGrid() = default;

void SimGrid::solve_all_flows_together() { s4u::Engine::set_config("network/optim:Full"); }

void SimGrid::set_up(const std::vector<double>& links, double largest_amount, Duration resolution,
                     std::function<void(int)> ended) {
  Simulation& state = *state_;
  s4u::Engine::set_config(kTimePrecision, resolution.value);
  state.scale = std::ldexp(1, 56 - std::ilogb(std::max(largest_amount, 1e-12)));
  state.zone = make_zone(state.engine);
  s4u::NetZone* zone = state.zone->get_iface();
  state.from = make_host(zone, "from");
  state.to = make_host(zone, "to");
  for (const double capacity : links) {
    state.links.push_back(make_link(zone, std::to_string(state.links.size()), capacity * state.scale));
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

void SimGrid::start_flow(const std::vector<Listing>& route, double amount, int tag) {
  auto& links = state_->zone->route;
  links.clear();
  for (const auto [link, times] : route) links.insert(links.end(), times, state_->links[link]->get_impl());
  const auto size = static_cast<std::uint64_t>(std::max(1.0, amount * state_->scale));
  s4u::CommPtr flow = s4u::Comm::sendto_async(state_->from, state_->to, size);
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
