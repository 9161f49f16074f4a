#ifndef PHYSD_SERVER_HOSTING_REGISTRY_H_
#define PHYSD_SERVER_HOSTING_REGISTRY_H_

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/hosting/mailbox.h"
#include "server/scheduling/services.h"

namespace physd::server {

// A world as a request names it.
struct Address {
  // Of the request's field that holds the name.
  std::string field;
  const std::string& name;
  // Zero fits any.
  uint64_t epoch = 0;
};

// The daemon's worlds by name. Thread-safe, and no method waits for a world.
class Registry {
 public:
  using Worlds = std::vector<std::shared_ptr<Mailbox>>;

  explicit Registry(Services& services) : services_(services) {}

  absl::StatusOr<std::shared_ptr<Mailbox>> Find(const Address& address) const;
  // Up to `count` of the worlds with `prefix` and `labels`, in order of name,
  // from
  // `first`, which becomes the name of the next or empty.
  absl::StatusOr<Worlds> List(std::string_view prefix, const LabelMap& labels,
                              std::string& first, int count) const;

  // Whether a new world could have the name.
  absl::Status CheckVacant(const std::string& name) const;
  // Takes the name for a world that is being created, if it is admitted.
  absl::Status Reserve(const std::string& name);
  // Keeps the name for a stored world that could not be recovered. Calls for it
  // get `damage`, which is DATA_LOSS.
  void MarkDamaged(const std::string& name, const absl::Status& damage);
  // Returns that status, and keeps the name reserved while its items are
  // erased. It is OK if the world is not damaged, or is already being erased.
  absl::Status TakeDamage(const std::string& name);
  // Frees a name that is reserved.
  void Release(const std::string& name);

  // Starts the world, in place of any reservation. False once this has closed.
  bool Add(const std::shared_ptr<Mailbox>& mailbox);
  // False if it has already gone.
  bool Remove(const Mailbox& mailbox);

  // Gives up all the worlds. Calls are UNAVAILABLE from now on.
  Worlds Close();
  bool closed() const { return closed_; }

 private:
  // These need the mutex.
  absl::Status CheckVacantLocked(const std::string& name) const;
  void SetReservation(const std::string& name, const absl::Status& answer);

  Services& services_;
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Mailbox>> worlds_;
  // The same, for finding one: a call may name thousands.
  absl::flat_hash_map<std::string, std::shared_ptr<Mailbox>> index_;
  // Names that are taken, with what a call for one gets.
  std::map<std::string, absl::Status> reserved_;
  std::atomic<bool> closed_ = false;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_HOSTING_REGISTRY_H_
