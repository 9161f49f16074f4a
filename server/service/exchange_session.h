#ifndef PHYSD_SERVER_SERVICE_EXCHANGE_SESSION_H_
#define PHYSD_SERVER_SERVICE_EXCHANGE_SESSION_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/status.h"
#include "physd/v1/stream.pb.h"
#include "server/hosting/hosted_world.h"
#include "server/hosting/hosting.h"
#include "server/scheduling/clock.h"
#include "server/scheduling/cost_meter.h"
#include "server/service/dispatch.h"
#include "server/service/grant.h"
#include "server/service/input_queue.h"
#include "server/streaming/outbox.h"
#include "server/streaming/packets.h"

namespace physd::server {

// The inputs of one Exchange stream. While too much is unanswered or unsent it
// stops reading and runs no query, so a client that never reads costs bounded
// memory.
class ExchangeSession : public std::enable_shared_from_this<ExchangeSession> {
 public:
  // `read` asks the transport for the next request, and must not block.
  ExchangeSession(Hosting& hosting, const Grant& grant,
                  std::shared_ptr<Outbox> outbox, std::function<void()> read);

  Outbox& outbox() const { return *outbox_; }

  // Calls `read` again, now or later. `bytes` is the request's size.
  void Take(std::shared_ptr<const v1::ExchangeRequest> request, size_t bytes);
  // The client has finished writing.
  void EndInputs();
  // After this, `read` is not called.
  void StopReading();

 private:
  using Lock = std::unique_lock<std::mutex>;
  using Reply = std::shared_ptr<const Packet>;

  // Counts against the limits until it is dropped.
  std::shared_ptr<void> Count(size_t input_bytes, size_t reply_bytes);
  void Uncount(size_t input_bytes, size_t reply_bytes);
  // Needs the mutex.
  bool ReaderIsBehind() const;
  // Returns true if it has put the query off until the reader catches up.
  bool ParkIfBehind(const Pending& query);

  // Takes the input's reply, and returns it with this status, ready to send.
  Reply Encode(PendingInput& pending, const absl::Status& status,
               std::shared_ptr<CostMeter> payer = nullptr);
  // Sends the reply once those of its world's earlier inputs have gone.
  void Answer(Pending pending, Reply reply, Time deadline);
  void Answer(const Pending& pending, const absl::Status& status);

  // Starts the inputs that may start, unless another thread is doing so.
  void StartReady(Lock lock);
  void Start(const Pending& pending);
  Call CallFor(const Pending& pending);
  void Submit(const Pending& pending, WorldTask task);
  // In the world's turn, once an input's task has run.
  void OnRun(const Pending& pending, HostedWorld& world,
             const absl::Status& status);
  void Subscribe(const Pending& pending);
  // With no id, it ends all of the stream's subscriptions to the world.
  WorldTask UnwatchTask(const Address& world, std::optional<uint64_t> id) const;

  Hosting& hosting_;
  const Grant grant_;
  const std::shared_ptr<Outbox> outbox_;
  std::shared_ptr<void> open_;

  std::mutex mutex_;
  std::function<void()> read_;
  InputQueue queue_;
  bool starting_ = false;
  // Of inputs that are unanswered, and of replies that are unsent.
  size_t input_bytes_ = 0;
  size_t reply_bytes_ = 0;
  // Keeps this alive while queries are parked, since what was sent after them
  // is to be done even if the stream drops.
  std::shared_ptr<ExchangeSession> while_parked_;
  bool wants_read_ = false;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SERVICE_EXCHANGE_SESSION_H_
