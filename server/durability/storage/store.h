#ifndef PHYSD_SERVER_DURABILITY_STORAGE_STORE_H_
#define PHYSD_SERVER_DURABILITY_STORAGE_STORE_H_

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "server/durability/storage/database.h"
#include "server/scheduling/cost_meter.h"

namespace physd::storage {

// Writes to a database on a thread of its own, in order. Writes that wait
// together share a commit. Thread-safe.
class Store {
 public:
  // Writes that build on each other. Once one has failed, so do the rest. Only
  // the store's thread uses it.
  struct Chain {
    absl::Status failure;
  };

  struct Write {
    std::shared_ptr<Chain> chain;
    Edit edit;
    // Called on the store's thread, in the order of the writes.
    std::function<void(const absl::Status&)> done;
    // If it fails, its chain goes on.
    bool optional = false;
    // The meter that is charged for its part of the commit, if any.
    std::shared_ptr<server::CostMeter> payer;
  };

  explicit Store(std::unique_ptr<Database> database);

  void Submit(Write write);
  // Waits for the writes so far.
  void Flush();

  // These block.
  absl::StatusOr<std::vector<std::string>> ListWorlds();
  absl::StatusOr<Items> Read(const std::string& world);

 private:
  void Work(const std::stop_token& stop);
  absl::Status Commit(std::span<const Write> writes);

  std::mutex database_mutex_;
  const std::unique_ptr<Database> database_;

  std::mutex mutex_;
  std::condition_variable_any submitted_;
  std::vector<Write> waiting_;
  // It finishes what is waiting before it ends.
  std::jthread thread_;
};

}  // namespace physd::storage

#endif  // PHYSD_SERVER_DURABILITY_STORAGE_STORE_H_
