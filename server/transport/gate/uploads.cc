#include "server/transport/gate/uploads.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <map>
#include <optional>
#include <ranges>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/scheduling/services.h"
#include "server/transport/access/byte_counters.h"

namespace physd::gate {

namespace {

using std::chrono::microseconds;

constexpr int64_t kLeastBudgetBytes = int64_t{8} << 20;
// Health checks and reflection ask with a name at most.
constexpr int64_t kLargestRequestWithNoToken = 1024;
constexpr size_t kMostReadersWithNoToken = 256;

// What a connection carries besides requests: each call's headers, each
// message's framing, and pings. These are generous, since a shortfall would
// add up on a stream that lasts for days.
constexpr int64_t kHeaderAllowance = 2048;
constexpr int64_t kMessageAllowance = 128;
constexpr int64_t kBytesPerByteOfFraming = 128;
constexpr int64_t kAllowancePerSweep = 256;
// No call is refused for an estimate as small as this.
constexpr int64_t kEstimateNoise = int64_t{64} << 10;
// An estimate may include later messages, up to gRPC's widest window.
constexpr int64_t kWidestWindow = int64_t{32} << 20;

// A sweep makes a system call for each active connection.
microseconds SweepPeriod(size_t connections) {
  return std::clamp(microseconds(100 * connections), microseconds(10'000),
                    microseconds(50'000));
}

}  // namespace

struct Uploads::Connection {
  Connection(int socket, std::string key, bool is_unix_socket)
      : socket(socket), key(std::move(key)) {
    if (is_unix_socket) unix_reads.emplace(socket);
  }

  // What a client sends in answer to the daemon, such as window updates, is
  // smaller than what it answers. So the bytes sent are taken off.
  void CountReceived() {
    received = unix_reads ? received + unix_reads->Take() - sent.exchange(0)
                          : access::NetBytesReceived(socket);
  }

  std::list<Upload*>& ReadersOf(Kind kind) {
    return readers[static_cast<size_t>(kind)];
  }

  const int socket;
  const std::string key;
  std::optional<access::UnixReadCounter> unix_reads;
  // On a Unix socket, since the last sweep.
  std::atomic<int64_t> sent = 0;
  // By kind, and the oldest first.
  std::array<std::list<Upload*>, 3> readers;
  bool active = false;
  // Bytes received less bytes sent at the last sweep, and how much of that is
  // accounted for.
  int64_t received = 0;
  int64_t accounted = 0;
  // Bytes that calls have accounted for since then.
  int64_t explained = 0;
};

Uploads::Uploads(const server::Capacity& capacity, PortMetrics& metrics)
    : budget_bytes_(
          std::max(kLeastBudgetBytes, (capacity.memory_mib << 20) / 4)),
      request_bytes_(capacity.request_mib << 20),
      metrics_(metrics),
      watcher_([this](const std::stop_token& stop) { Watch(stop); }) {}

void Uploads::AddConnection(int socket, std::string key, bool is_unix_socket) {
  const auto connection =
      std::make_shared<Connection>(socket, std::move(key), is_unix_socket);
  const std::lock_guard lock(mutex_);
  if (const auto closed = std::exchange(by_socket_[socket], connection)) {
    const auto entry = by_key_.find(closed->key);
    if (entry != by_key_.end() && entry->second == closed) by_key_.erase(entry);
  }
  by_key_[connection->key] = connection;
}

void Uploads::Watch(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (activated_.wait(lock, stop, [this] { return !active_.empty(); }) &&
         !stop.stop_requested()) {
    const microseconds period = SweepPeriod(active_.size());
    const Refusals refusals = Sweep(lock);
    lock.unlock();
    for (const auto& [refuse, status] : refusals) {
      metrics_.CountRefusal(
          PortMetrics::kUploads,
          absl::StrCat("refused an upload: ", status.message()));
      refuse(status);
    }
    std::this_thread::sleep_for(period);
    lock.lock();
  }
}

// Only this thread uses `received`, so calls need not wait for the kernel.
Uploads::Refusals Uploads::Sweep(std::unique_lock<std::mutex>& lock) {
  const std::vector<std::shared_ptr<Connection>> connections = active_;
  // What is explained from now on may come after the count, so it waits for the
  // next sweep.
  for (const auto& connection : connections)
    connection->accounted += std::exchange(connection->explained, 0);
  lock.unlock();
  for (const auto& connection : connections) connection->CountReceived();
  lock.lock();
  for (const auto& connection : connections) Charge(*connection);
  std::erase_if(active_, [](const std::shared_ptr<Connection>& connection) {
    connection->active =
        !std::ranges::all_of(connection->readers, &std::list<Upload*>::empty);
    return !connection->active;
  });
  return ChooseRefusals();
}

// Equal shares, since HTTP/2 senders take their streams in turn. Bytes that
// came before their call began may have been charged to a later kind of reader,
// so what is given back goes on to those.
void Uploads::Charge(Connection& connection) {
  int64_t fresh = connection.received - kAllowancePerSweep -
                  std::exchange(connection.accounted, connection.received);
  for (const std::list<Upload*>& readers : connection.readers) {
    if (readers.empty()) continue;
    const int64_t share = std::exchange(fresh, 0) / std::ssize(readers);
    for (Upload* reader : readers) {
      fresh += std::min<int64_t>(reader->arriving_ + share, 0);
      reader->Set(reader->arriving_, reader->arriving_ + share);
    }
  }
}

Uploads::Refusals Uploads::ChooseRefusals() {
  Refusals refusals;
  const auto refuse_unless = [&](const absl::Status& status, Upload& upload) {
    if (status.ok()) return;
    refusals.emplace_back(upload.refuse_, status);
    upload.Set(upload.arriving_, 0);
  };
  std::vector<Upload*> large;
  size_t with_no_token = 0;
  // The newest first, since it is the oldest that must make room.
  for (const auto& connection : std::views::reverse(active_)) {
    for (const std::list<Upload*>& readers : connection->readers) {
      for (Upload* reader : std::views::reverse(readers)) {
        const bool no_token = reader->kind_ == Kind::kNoToken;
        if (no_token && ++with_no_token > kMostReadersWithNoToken)
          refuse_unless(absl::ResourceExhaustedError(
                            "too many calls with no token are being read"),
                        *reader);
        const int64_t margin = no_token ? kEstimateNoise : kWidestWindow;
        refuse_unless(CheckSize(reader->kind_, reader->arriving_ - margin),
                      *reader);
        if (reader->arriving_ > kEstimateNoise) large.push_back(reader);
      }
    }
  }
  // Of equal estimates the oldest goes first, since it is likely to hold most.
  std::multimap<int64_t, Upload*> by_size;
  for (Upload* reader : large) by_size.emplace(reader->arriving_, reader);
  for (const auto& [size, reader] : std::views::reverse(by_size))
    refuse_unless(CheckTotal(reader->arriving_), *reader);
  return refusals;
}

absl::Status Uploads::CheckSize(Kind kind, int64_t bytes) const {
  if (kind == Kind::kNoToken && bytes > kLargestRequestWithNoToken)
    return absl::ResourceExhaustedError(
        absl::StrCat("a request that needs no token may take at most ",
                     kLargestRequestWithNoToken, " bytes"));
  if (bytes <= request_bytes_) return absl::OkStatus();
  return server::PastLimit(
      absl::StrCat("a request may take at most ", request_bytes_, " bytes"),
      "request-mib");
}

// Whether a request of `bytes`, which the total includes, may stay. Small ones
// have a quarter more, so that large ones cannot shut them out.
absl::Status Uploads::CheckTotal(int64_t bytes) const {
  const int64_t spare = bytes <= budget_bytes_ / 64 ? budget_bytes_ / 4 : 0;
  if (total_bytes_ <= budget_bytes_ + spare) return absl::OkStatus();
  return server::PastLimit(
      absl::StrCat("the requests under way may take at most ",
                   budget_bytes_ >> 20,
                   " MiB together, a quarter of the daemon's memory"),
      "memory-mib");
}

Upload::Upload(Uploads& uploads, const std::string& key, Uploads::Kind kind,
               Uploads::Refuse refuse)
    : uploads_(uploads), kind_(kind), refuse_(std::move(refuse)) {
  const std::lock_guard lock(uploads_.mutex_);
  const auto entry = uploads_.by_key_.find(key);
  // The connection has closed already.
  if (entry == uploads_.by_key_.end()) return;
  connection_ = entry->second;
  if (connection_->unix_reads) sent_ = {connection_, &connection_->sent};
  connection_->explained += kHeaderAllowance;
  std::list<Upload*>& readers = connection_->ReadersOf(kind_);
  place_ = readers.insert(readers.end(), this);
  if (std::exchange(connection_->active, true)) return;
  uploads_.active_.push_back(connection_);
  uploads_.activated_.notify_one();
}

Upload::~Upload() {
  const std::lock_guard lock(uploads_.mutex_);
  StopReading();
  Set(held_, 0);
}

absl::Status Upload::Hold(uint64_t size, bool more) {
  const auto bytes = static_cast<int64_t>(std::min<uint64_t>(size, UINT32_MAX));
  std::unique_lock lock(uploads_.mutex_);
  if (connection_ != nullptr) Settle(bytes, more);
  Set(held_, bytes);
  absl::Status status = uploads_.CheckSize(kind_, bytes);
  if (status.ok()) status = uploads_.CheckTotal(bytes);
  if (status.ok()) return status;
  Set(held_, 0);
  lock.unlock();
  uploads_.metrics_.CountRefusal(
      PortMetrics::kUploads,
      absl::StrCat("refused an upload: ", status.message()));
  return status;
}

void Upload::Release() {
  const std::lock_guard lock(uploads_.mutex_);
  Set(held_, 0);
}

void Upload::CountSent(size_t bytes) {
  if (sent_ != nullptr) *sent_ += static_cast<int64_t>(bytes);
}

void Upload::Set(int64_t& account, int64_t bytes) {
  bytes = std::max<int64_t>(bytes, 0);
  uploads_.total_bytes_ += bytes - std::exchange(account, bytes);
}

// A message has come out of gRPC, so its true size replaces the estimate.
void Upload::Settle(int64_t bytes, bool more) {
  const int64_t surplus =
      arriving_ - bytes - bytes / kBytesPerByteOfFraming - kMessageAllowance;
  // A stream's surplus is its next message. A single request's belongs to the
  // others that shared the connection's bytes with it.
  if (surplus < 0 || (!more && connection_->ReadersOf(kind_).size() > 1))
    connection_->explained -= surplus;
  more ? Set(arriving_, surplus) : StopReading();
}

void Upload::StopReading() {
  Set(arriving_, 0);
  if (connection_ != nullptr)
    std::exchange(connection_, nullptr)->ReadersOf(kind_).erase(place_);
}

}  // namespace physd::gate
