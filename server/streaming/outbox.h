#ifndef PHYSD_SERVER_STREAMING_OUTBOX_H_
#define PHYSD_SERVER_STREAMING_OUTBOX_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "server/scheduling/admission.h"
#include "server/scheduling/clock.h"
#include "server/scheduling/memory_budget.h"
#include "server/scheduling/metrics.h"
#include "server/scheduling/scheduler.h"
#include "server/scheduling/services.h"
#include "server/streaming/packets.h"
#include "server/streaming/sent_shapes.h"

namespace physd::server {

// The transport's end of a stream. No method may block. Write and Finish are
// not called while a write is under way, and nothing is called after Finish.
class StreamWriter {
 public:
  virtual ~StreamWriter() = default;

  // Sends the packets joined as one message, and later calls Outbox::WriteDone.
  virtual void Write(const Packets& packets) = 0;
  virtual void Finish(const absl::Status& status) = 0;
  // Makes the write that is under way fail, since the client is not reading.
  virtual void Abort() = 0;
  // The client's address, such as "127.0.0.1:50312".
  virtual std::string peer() const = 0;
};

class Subscription;

// What is on its way from some worlds to one client. A world never waits for
// it: while there is no room, the world keeps a list of what has changed, and
// is woken to send that when there is. Thread-safe.
class Outbox : public std::enable_shared_from_this<Outbox> {
 public:
  using Wake = std::function<void()>;

  Outbox(StreamWriter& writer, Services& services);
  ~Outbox();

  void StartHeartbeats();

  // Once the last hold and the last subscription have gone and all is sent, the
  // stream ends with OK. A subscription is also woken when the outbox ends.
  std::shared_ptr<void> Hold();
  std::shared_ptr<Subscription> AddSubscription(Wake wake);
  size_t subscription_count() const;

  // How many ids and events each world may keep for it. Past that, the world
  // drops them and will send itself whole. It is far less under pressure.
  size_t most_owed() const;

  // An outbox of several worlds waits for other tasks with this deadline, so
  // that the frames of one instant share a message. kNever waits for another
  // Push.
  void Push(const Packets& packets, Time deadline);

  // Ends the stream, and drops what is not yet sent.
  void End(const absl::Status& status);
  void EndAfterSending(const absl::Status& status);
  bool ended() const;

  void WriteDone(bool ok);

  const std::string& peer() const { return peer_; }
  SentShapes& sent_shapes() { return sent_shapes_; }

 private:
  friend class Subscription;

  struct Waker {
    Wake wake;
    bool waiting = false;
  };

  // These need the mutex.
  bool IsFull() const;
  Packets TakeMessage();
  // Starts the next write, or finishes. Releases the lock.
  void Pump(std::unique_lock<std::mutex> lock);
  void Release(const Subscription* subscription);
  void Write(const Packets& message);
  void Flush();
  void Beat();
  void CutOff(std::unique_lock<std::mutex> lock);

  StreamWriter& writer_;
  const std::string peer_;
  Admission& admission_;
  Scheduler& scheduler_;
  Metrics& metrics_;
  MemoryBudget& memory_;
  SentShapes sent_shapes_;

  mutable std::mutex mutex_;
  std::deque<std::shared_ptr<const Packet>> queue_;
  size_t queued_bytes_ = 0;
  // Whether anything in the queue is due to be sent.
  bool due_ = false;
  absl::flat_hash_map<const Subscription*, Waker> subscriptions_;
  std::vector<const Subscription*> waiting_;
  size_t holds_ = 0;
  bool writing_ = false;
  // Whether the write under way was so at the last beat too.
  bool stalled_ = false;
  // Keeps the outbox from finishing while the writer is being aborted.
  bool aborting_ = false;
  bool flush_posted_ = false;
  bool wrote_since_beat_ = false;
  std::optional<absl::Status> ending_;
  bool finished_ = false;
};

// A world's place on an outbox, for as long as it lives.
class Subscription {
 public:
  explicit Subscription(std::shared_ptr<Outbox> outbox);
  Subscription(const Subscription&) = delete;
  Subscription& operator=(const Subscription&) = delete;
  ~Subscription() { outbox_->Release(this); }

  // No other subscription in the process has it.
  uint64_t id() const { return id_; }
  Outbox& outbox() const { return *outbox_; }
  // If there is none, it will be woken once there is.
  bool HasRoom() const;

 private:
  const uint64_t id_;
  const std::shared_ptr<Outbox> outbox_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_STREAMING_OUTBOX_H_
