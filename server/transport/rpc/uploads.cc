#include "server/transport/rpc/uploads.h"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <map>
#include <ranges>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "server/scheduling/services.h"
#include "server/transport/access/listener.h"
#include "server/transport/access/tcp_counters.h"

namespace physd::rpc {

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

// ADDRESS:PORT without brackets, from gRPC's ipv6:%5B::1%5D:80 or the like.
std::string PeerKey(const std::string& peer) {
  return absl::StrReplaceAll(
      peer, {{"ipv4:", ""}, {"ipv6:", ""}, {"%5B", ""}, {"%5D", ""}});
}

std::string PeerKey(int socket) {
  sockaddr_storage storage = {};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXHOST> host = {};
  std::array<char, NI_MAXSERV> port = {};
  getpeername(socket, address, &size);
  getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  // gRPC gives an IPv4 client of an IPv6 socket its IPv4 address.
  const std::string_view name = host.data();
  const bool mapped = name.find('.') != std::string_view::npos;
  return absl::StrCat(host.data() + (mapped ? name.rfind(':') + 1 : 0), ":",
                      port.data());
}

}  // namespace

struct Uploads::Connection {
  std::list<Upload*>& ReadersOf(Kind kind) {
    return readers[static_cast<size_t>(kind)];
  }

  int socket;
  std::string peer;
  // By kind, and the oldest first.
  std::array<std::list<Upload*>, 3> readers;
  bool active = false;
  // NetBytesReceived at the last sweep, and how much of it is accounted for.
  int64_t received = 0;
  int64_t explained = 0;
};

Uploads::Uploads(const server::Capacity& capacity, PortMetrics& metrics)
    : budget_bytes_(
          std::max(kLeastBudgetBytes, (capacity.memory_mib << 20) / 4)),
      request_bytes_(capacity.request_mib << 20),
      metrics_(metrics),
      watcher_([this](const std::stop_token& stop) { Watch(stop); }) {}

void Uploads::AddConnection(int socket) {
  const auto connection =
      std::make_shared<Connection>(Connection{socket, PeerKey(socket)});
  const std::lock_guard lock(mutex_);
  if (const auto closed = std::exchange(by_socket_[socket], connection)) {
    const auto entry = by_peer_.find(closed->peer);
    if (entry != by_peer_.end() && entry->second == closed)
      by_peer_.erase(entry);
  }
  by_peer_[connection->peer] = connection;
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
  lock.unlock();
  for (const auto& connection : connections)
    connection->received = access::NetBytesReceived(connection->socket);
  lock.lock();
  for (const auto& connection : connections) Charge(*connection);
  std::erase_if(active_, [](const std::shared_ptr<Connection>& connection) {
    connection->active =
        !std::ranges::all_of(connection->readers, &std::list<Upload*>::empty);
    return !connection->active;
  });
  return ChooseRefusals();
}

// Equal shares, since HTTP/2 senders take their streams in turn.
void Uploads::Charge(Connection& connection) {
  const int64_t fresh =
      connection.received - kAllowancePerSweep -
      std::exchange(connection.explained, connection.received);
  const auto* readers =
      std::ranges::find_if_not(connection.readers, &std::list<Upload*>::empty);
  if (readers == connection.readers.end()) return;
  for (Upload* reader : *readers)
    reader->Set(reader->arriving_,
                reader->arriving_ + fresh / std::ssize(*readers));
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

Upload::Upload(Uploads& uploads, const std::string& peer, Uploads::Kind kind,
               Uploads::Refuse refuse)
    : uploads_(uploads), kind_(kind), refuse_(std::move(refuse)) {
  const std::string key = PeerKey(peer);
  const std::lock_guard lock(uploads_.mutex_);
  const auto entry = uploads_.by_peer_.find(key);
  // The web port's calls come whole, from within the process.
  if (entry == uploads_.by_peer_.end()) return;
  connection_ = entry->second;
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

}  // namespace physd::rpc
