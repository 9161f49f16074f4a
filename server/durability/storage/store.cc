#include "server/durability/storage/store.h"

#include <future>
#include <utility>

namespace physd::storage {
namespace {

// In bytes. Even the smallest edit rewrites a page.
double WeightOf(const Edit& edit) {
  size_t bytes = edit.empty() ? 1 : 4096;
  for (const auto& [key, item] : edit.items) bytes += item.size();
  return static_cast<double>(bytes);
}

// Writes that share a commit share its time, by their sizes.
void Charge(std::span<const Store::Write> writes, server::Seconds time) {
  double total = 0;
  for (const Store::Write& write : writes) total += WeightOf(write.edit);
  for (const Store::Write& write : writes) {
    if (write.payer == nullptr) continue;
    write.payer->Add(server::Activity::kStore, server::Place::kBackground,
                     time * WeightOf(write.edit) / total);
  }
}

}  // namespace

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
    Charge(writes, server::TakeUnchargedTime());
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
