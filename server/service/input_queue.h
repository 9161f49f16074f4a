#ifndef PHYSD_SERVER_SERVICE_INPUT_QUEUE_H_
#define PHYSD_SERVER_SERVICE_INPUT_QUEUE_H_

#include <cstddef>
#include <deque>
#include <memory>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/container/node_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "physd/v1/stream.pb.h"
#include "server/scheduling/clock.h"
#include "server/streaming/packets.h"

namespace physd::server {

// An input of an Exchange stream whose reply has not been sent.
struct PendingInput {
  const v1::Input& input;
  // Keeps the request that holds the input.
  std::shared_ptr<const void> request;
  // The worlds that it names, each once.
  absl::InlinedVector<absl::string_view, 1> worlds;
  // How many of those have yet to let it start.
  size_t worlds_to_wait_for = 0;
  // Its share of the time that its request took to arrive.
  Seconds receive_time{};
  // Its task writes this, which is then encoded so that it counts against the
  // stream's limits while it waits for the disk.
  v1::Reply reply;
  absl::Status status;
  std::shared_ptr<const Packet> encoded;
  // Whether that waits in the outbox for the world's next frame.
  bool travels_with_frame = false;
  // Set if it was answered before an earlier input.
  std::shared_ptr<const Packet> early_reply;
};

using Pending = std::shared_ptr<PendingInput>;

// Decides when each input of a stream may start and be answered, so that each
// world's replies keep their order and no world waits for another:
//
// - Batches, steps and the like start at once, since the world does them in
// order.
// - A query holds back later inputs until it has run, so that it can still be
//   put off if its reader is behind.
// - A watch waits until all earlier inputs have been answered, and holds back
//   later ones until it has been.
//
// It is not thread-safe.
class InputQueue {
 public:
  void Add(const v1::Input& input, std::shared_ptr<const void> request,
           Seconds receive_time);
  // The next input that may start, or null.
  Pending TakeReady();
  // A query that has started is put off until ResumeParked.
  void Park(Pending query) { parked_.push_back(std::move(query)); }
  void ResumeParked();

  // The input has run, though its reply may wait for the disk.
  void NoteRun(const PendingInput& input);
  // Whether all earlier inputs of its world have been answered.
  bool IsFirst(const PendingInput& input) const;
  // Forgets the first input, whose reply has been sent. Returns the next if it
  // has an early reply, and otherwise null.
  Pending Retire(const PendingInput& input);

 private:
  struct WorldQueue {
    std::deque<Pending> inputs;
    // How many of them this world has let start.
    size_t started = 0;
    // The one that holds back the rest, if any.
    const PendingInput* blocker = nullptr;
  };

  void Advance(WorldQueue& queue);

  absl::node_hash_map<std::string, WorldQueue> queues_;
  std::deque<Pending> ready_;
  std::deque<Pending> parked_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SERVICE_INPUT_QUEUE_H_
