#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_STREAMS_STREAM_SET_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_STREAMS_STREAM_SET_H_

#include <deque>
#include <functional>
#include <span>
#include <vector>

#include "clients/physctl/load/streams/stream.h"

namespace physd::physctl::load {

// All the streams to one daemon, from connecting until one of them breaks.
class StreamSet {
 public:
  // The worlds must be paused.
  StreamSet(ShardContext& context, std::span<const v1::World> worlds);

  // `world` is an index of `worlds`, and Plan says what each `number` is for.
  Stream& StreamOf(size_t world, int number);
  // Whether the daemon's clock is known, and the whole worlds have come.
  bool HasBegun();
  bool All(const std::function<bool(Stream&)>& condition);
  std::deque<Stream>& all() { return streams_; }

 private:
  const Plan& plan_;
  DaemonClock clock_;
  std::vector<Client> connections_;
  std::deque<Stream> streams_;
};

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_STREAMS_STREAM_SET_H_
