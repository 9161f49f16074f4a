#include "server/durability/storage/store.h"

#include <future>
#include <utility>

namespace physd::storage {

Store::Store(std::unique_ptr<Database> database)
    : database_(std::move(database)),
      thread_([this](const std::stop_token& stop) { Work(stop); }) {}

void Store::Submit(Write write) {
  const std::lock_guard lock(mutex_);
  waiting_.push_back(std::move(write));
  submitted_.notify_one();
}

void Store::Flush() {
  const auto flushed = std::make_shared<std::promise<void>>();
  const std::future<void> future = flushed->get_future();
  Submit({std::make_shared<Chain>(),
          {},
          [flushed](const absl::Status& /*status*/) { flushed->set_value(); }});
  future.wait();
}

absl::StatusOr<std::vector<std::string>> Store::ListWorlds() {
  const std::lock_guard lock(database_mutex_);
  return database_->ListWorlds();
}

absl::StatusOr<Items> Store::Read(const std::string& world) {
  const std::lock_guard lock(database_mutex_);
  return database_->Read(world);
}

absl::Status Store::Commit(std::span<const Write> writes) {
  std::vector<const Edit*> edits;
  for (const Write& write : writes) {
    if (write.chain->failure.ok() && !write.edit.empty())
      edits.push_back(&write.edit);
  }
  const std::lock_guard lock(database_mutex_);
  return edits.empty() ? absl::OkStatus() : database_->Commit(edits);
}

// If a shared commit fails, each write is tried alone: a world that is too
// large for the disk must not stop the others.
void Store::Work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (submitted_.wait(lock, stop, [this] { return !waiting_.empty(); })) {
    std::vector<Write> writes = std::exchange(waiting_, {});
    lock.unlock();
    const absl::Status shared = Commit(writes);
    for (const Write& write : writes) {
      absl::Status status = write.chain->failure;
      status.Update(shared.ok() || writes.size() == 1 ? shared
                                                      : Commit({&write, 1}));
      if (!write.optional) write.chain->failure = status;
      write.done(status);
    }
    writes.clear();
    lock.lock();
  }
}

}  // namespace physd::storage
