// What passes over the socket between the engine and its helper: a request, and then the times of its activities.
#pragma once

#include <sys/socket.h>

#include <cerrno>
#include <type_traits>

#include "sim/engine/activities.h"

namespace ringcast {

// A request starts with it. It changes with any type that is sent, since they go as their bytes.
inline constexpr int kEngineProtocol = 2;

// One direction of a socket. After a failure it moves nothing more.
class Connection {
 public:
  enum class Direction { send, receive };

  Connection(int socket, Direction direction) : socket_(socket), direction_(direction) {}

  bool ok() const { return ok_; }

  template <class Value>
  void move(Value& value) {
    static_assert(std::is_trivially_copyable_v<Value>);
    move_bytes(&value, sizeof value);
  }

  template <class Value>
  void move(std::vector<Value>& values) {
    static_assert(std::is_trivially_copyable_v<Value>);
    std::size_t size = values.size();
    move(size);
    if (ok_) values.resize(size);
    move_bytes(values.data(), values.size() * sizeof(Value));
  }

  void move(std::vector<std::vector<Share>>& lists) {
    std::vector<std::size_t> ends;
    std::vector<Share> all;
    for (const auto& list : lists) {
      all.insert(all.end(), list.begin(), list.end());
      ends.push_back(all.size());
    }
    move(ends);
    move(all);
    for (std::size_t i = lists.size(); ok_ && i < ends.size(); ++i) {
      lists.emplace_back(all.begin() + (i == 0 ? 0 : ends[i - 1]), all.begin() + ends[i]);
    }
  }

  void move(ActivityGraph& graph) {
    move(graph.capacities);
    move(graph.routes);
    move(graph.reservations);
    move(graph.tracks);
    move(graph.activities);
    move(graph.edges);
  }

 private:
  void move_bytes(void* data, std::size_t size) {
    for (char *next = static_cast<char*>(data), *end = next + size; ok_ && next != end;) {
      const ssize_t count = direction_ == Direction::send ? send(socket_, next, end - next, MSG_NOSIGNAL)
                                                          : recv(socket_, next, end - next, MSG_WAITALL);
      ok_ = count > 0 || (count < 0 && errno == EINTR);
      if (count > 0) next += count;
    }
  }

  int socket_;
  Direction direction_;
  bool ok_ = true;
};

}  // namespace ringcast
