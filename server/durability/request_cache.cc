#include "server/durability/request_cache.h"

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "xxhash.h"

namespace physd::server {

namespace {

constexpr size_t kLongestRequestId = 64;
constexpr size_t kMostReceiptBytes = size_t{64} << 20;
// About what a receipt takes, besides its response.
constexpr size_t kReceiptBytes = 256;

uint64_t HashOfCommands(const v1::ApplyCommandsRequest& request) {
  std::string bytes;
  for (const v1::Command& command : request.commands())
    command.AppendToString(&bytes);
  for (const uint64_t id : request.cancel_batches())
    absl::StrAppend(&bytes, " ", id);
  if (request.cancel_all_batches()) bytes += "all";
  return XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace

void RequestCache::ForgetOld(Time now) {
  for (; !ages_.empty() && now - ages_.front().first > kWindow;
       ages_.pop_front()) {
    bytes_ -= requests_.extract(ages_.front().second).mapped().response.size() +
              kReceiptBytes;
  }
}

absl::Status RequestCache::ApplyOnce(const v1::ApplyCommandsRequest& request,
                                     v1::ApplyCommandsResponse& response,
                                     Time now,
                                     absl::FunctionRef<absl::Status()> apply) {
  const std::string& id = request.request_id();
  ForgetOld(now);
  if (id.empty()) return apply();
  if (id.size() > kLongestRequestId) {
    return InvalidField("request_id", "must be at most ", kLongestRequestId,
                        " bytes, but is ", id.size());
  }
  const uint64_t hash = HashOfCommands(request);
  if (const auto known = requests_.find(id); known != requests_.end()) {
    if (known->second.commands_hash != hash) {
      return AtField("request_id",
                     absl::AlreadyExistsError(absl::StrCat(
                         "", Quote(id), " was used for other commands")));
    }
    response.ParseFromString(known->second.response);
    response.set_repeated(true);
    return absl::OkStatus();
  }
  // Forgetting one early would make its retry unsafe.
  if (bytes_ > kMostReceiptBytes) {
    return AtField("request_id",
                   absl::ResourceExhaustedError(absl::StrCat(
                       "a world remembers at most ", kMostReceiptBytes >> 20,
                       " MiB of responses")));
  }
  PHYSD_RETURN_IF_ERROR(apply());
  Add(id, {hash, response.SerializeAsString()}, now);
  return absl::OkStatus();
}

// A journal may hold an id twice, a window apart.
void RequestCache::Add(const std::string& id, Receipt receipt, Time now) {
  const auto [entry, added] = requests_.try_emplace(id);
  if (added) ages_.emplace_back(now, id);
  bytes_ += receipt.response.size() - entry->second.response.size() +
            (added ? kReceiptBytes : 0);
  entry->second = std::move(receipt);
}

void RequestCache::Remember(const v1::ApplyCommandsRequest& request,
                            const v1::ApplyCommandsResponse& response,
                            Time now) {
  if (!request.request_id().empty())
    Add(request.request_id(),
        {HashOfCommands(request), response.SerializeAsString()}, now);
}

void RequestCache::RestartWindows(Time now) {
  for (auto& [since, id] : ages_) since = now;
}

void RequestCache::Save(storage::Checkpoint& checkpoint) const {
  for (const auto& [id, receipt] : requests_) {
    storage::Receipt& saved = *checkpoint.add_receipts();
    saved.set_request_id(id);
    saved.set_commands_hash(receipt.commands_hash);
    saved.set_response(receipt.response);
  }
}

void RequestCache::Load(const storage::Checkpoint& checkpoint, Time now) {
  for (const storage::Receipt& saved : checkpoint.receipts())
    Add(saved.request_id(), {saved.commands_hash(), saved.response()}, now);
}

}  // namespace physd::server
