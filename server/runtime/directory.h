#ifndef PHYSD_SERVER_RUNTIME_DIRECTORY_H_
#define PHYSD_SERVER_RUNTIME_DIRECTORY_H_

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "server/runtime/call.h"
#include "server/runtime/mailbox.h"
#include "server/runtime/scheduler.h"

namespace physd::runtime {

// A world as a request names it.
struct Address {
  // Of the request's field that holds the name.
  std::string field;
  const std::string& name;
  uint64_t epoch = 0;
};

// What a new world is to be.
struct Birth {
  const std::string& name;
  bool paused = false;
  double lease_seconds = 0;
};

Mailbox::Cost CostOf(const google::protobuf::Message& request);

// The daemon's worlds by name, their leases, and the threads that they share.
// Thread-safe.
class Directory {
 public:
  Directory(int threads, WarningLog log)
      : log_(std::move(log)), lanes_(threads) {}

  Lanes& lanes() { return lanes_; }

  // To refuse quickly, before the world is built. Add checks again.
  absl::Status Check(const Birth& birth) const;
  absl::Status Add(const Birth& birth,
                   std::unique_ptr<scene::Simulation> simulation,
                   v1::World* status);
  // Calls `done` once the world has closed.
  void Delete(const Address& address,
              std::function<void(const absl::Status&)> done);

  absl::StatusOr<std::shared_ptr<Mailbox>> Find(const Address& address) const;
  // Up to `count` worlds in order of name, from `first`, which becomes the name
  // of the next or empty.
  absl::StatusOr<std::vector<std::shared_ptr<Mailbox>>> List(std::string& first,
                                                             int count) const;

  // Runs `job` if the world exists, the request has no unknown field and the
  // call still stands. Otherwise it finishes the call.
  void Post(const Address& address, const google::protobuf::Message& request,
            const Call& call, Mailbox::Job job);

  // Ends every stream, and fails calls from now on, with UNAVAILABLE.
  void Close();
  // For a stream that has no world to end it.
  void EndAtClose(const std::shared_ptr<Feed>& feed);

 private:
  // These two need the mutex.
  absl::Status CheckLocked(const Birth& birth) const;
  absl::StatusOr<std::shared_ptr<Mailbox>> FindLocked(
      const Address& address) const;
  void WatchLease(const std::string& name,
                  const std::shared_ptr<Mailbox>& mailbox);

  const WarningLog log_;
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Mailbox>> worlds_;
  std::vector<std::weak_ptr<Feed>> feeds_;
  bool closed_ = false;
  // Last, so that its threads stop before the rest goes.
  Lanes lanes_;
};

}  // namespace physd::runtime

#endif  // PHYSD_SERVER_RUNTIME_DIRECTORY_H_
