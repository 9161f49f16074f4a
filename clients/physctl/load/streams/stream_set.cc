#include "clients/physctl/load/streams/stream_set.h"

#include <algorithm>

namespace physd::physctl::load {

StreamSet::StreamSet(ShardContext& context, std::span<const v1::World> worlds)
    : plan_(context.plan),
      clock_(context.client, worlds.front().name(), context.failure) {
  // HTTP/2 proxies commonly allow 100 streams on a connection.
  constexpr size_t kStreamsPerConnection = 50;
  const size_t each = plan_.stream_per_world ? 1 : worlds.size();
  for (size_t first = 0; first < worlds.size(); first += each) {
    for (int number = 0; number < plan_.streams_of_a_world(); ++number) {
      if (streams_.size() % kStreamsPerConnection == 0)
        connections_.emplace_back(context.options);
      streams_.emplace_back(context, connections_.back(), clock_,
                            worlds.subspan(first, each),
                            /*watches=*/number < plan_.subscribers);
    }
  }
}

Stream& StreamSet::StreamOf(size_t world, int number) {
  const size_t group = plan_.stream_per_world ? world : 0;
  return streams_[group * plan_.streams_of_a_world() + number];
}

bool StreamSet::HasBegun() {
  return clock_.is_set() &&
         All([](Stream& stream) { return stream.frames().HasBegun(); });
}

bool StreamSet::All(const std::function<bool(Stream&)>& condition) {
  return std::ranges::all_of(streams_, condition);
}

}  // namespace physd::physctl::load
