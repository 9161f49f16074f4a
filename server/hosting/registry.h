#ifndef PHYSD_SERVER_HOSTING_REGISTRY_H_
#define PHYSD_SERVER_HOSTING_REGISTRY_H_

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "server/hosting/mailbox.h"
#include "server/scheduling/call.h"
#include "server/scheduling/scheduler.h"

namespace physd::server {

// A world as a request names it.
struct Address {
  // Of the request's field that holds the name.
  std::string field;
  const std::string& name;
  uint64_t epoch = 0;
  // The job judges the epoch, and another one only keeps it from the lease.
  bool job_checks_epoch = false;
};

// What a new world is to be.
struct WorldOptions {
  const std::string& name;
  bool paused = false;
  double lease_seconds = 0;
  bool durable = false;
  bool recover_paused = false;

  template <typename Request>
  static WorldOptions Of(const Request& request) {
    return {request.name(), request.paused(), request.lease_seconds(),
            request.durable(), request.recover_paused()};
  }
};

Mailbox::Cost CostOf(const google::protobuf::Message& request);

// The daemon's worlds by name, and their leases. Thread-safe.
class Registry {
 public:
  explicit Registry(Services& services) : services_(services) {}

  Services& services() { return services_; }

  // Brings back the store's worlds, and takes those that are not durable out of
  // it. A damaged one is logged, and keeps its name until it is deleted. It
  // blocks.
  absl::Status RecoverAll();

  // Why it would refuse any new world.
  absl::Status CheckRoom() const;
  // To refuse quickly, before the world is built. Add checks the name again.
  absl::Status Check(const WorldOptions& birth) const;
  void Add(const WorldOptions& birth, Contents contents, v1::World* status,
           Done done);
  // Calls `done` once the world has closed.
  void Delete(const Address& address, Done done);

  absl::StatusOr<std::shared_ptr<Mailbox>> Find(const Address& address) const;
  // Up to `count` of the worlds with `prefix`, in order of name, from `first`,
  // which becomes the name of the next or empty.
  absl::StatusOr<std::vector<std::shared_ptr<Mailbox>>> List(
      std::string_view prefix, std::string& first, int count) const;
  // Runs `job` if the world exists, the request has no unknown field and the
  // call still stands. Otherwise it finishes the call.
  void Post(const Address& address, const google::protobuf::Message& request,
            const Call& call, Mailbox::Job job);

  // Ends every stream, and fails calls from now on, with UNAVAILABLE. It waits
  // until each world is in the store, if there is one.
  void Close();
  bool serving() const { return !closed_; }
  // Every stream must be passed here, since its worlds may not end it in time.
  void EndAtClose(const std::shared_ptr<Outbox>& outbox);

 private:
  absl::Status CheckOwnName(const std::string& name) const;
  void Reopen(const std::string& name, absl::StatusOr<Recovered> recovered);
  absl::Status CheckShardOfStored(const std::string& name) const;
  void EraseTransient(const std::string& name);
  bool Open(const std::string& name, const std::shared_ptr<Mailbox>& mailbox);
  void Remove(const std::string& name, const std::shared_ptr<Mailbox>& mailbox,
              Done done);
  void DeleteDamaged(const std::string& name, Done done);
  void WatchLease(const std::string& name,
                  const std::shared_ptr<Mailbox>& mailbox);

  // These need the mutex.
  absl::Status CheckVacant(const std::string& name) const;
  absl::Status CheckCount() const;

  Services& services_;
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Mailbox>> worlds_;
  // Names that are taken, with what a call for one gets: worlds that are
  // damaged, or are being stored for the first time.
  std::map<std::string, absl::Status> reserved_;
  std::vector<std::weak_ptr<Outbox>> outboxes_;
  std::atomic<bool> closed_ = false;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_HOSTING_REGISTRY_H_
