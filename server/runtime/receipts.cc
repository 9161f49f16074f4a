#include "server/runtime/receipts.h"

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "server/scene/errors.h"

namespace physd::runtime {

namespace {

constexpr size_t kLongestRequestId = 64;
constexpr size_t kMostReceiptBytes = size_t{64} << 20;
// About what a receipt takes, besides its response.
constexpr size_t kReceiptBytes = 256;

size_t HashOfCommands(const v1::ApplyCommandsRequest& request) {
  std::string bytes;
  for (const v1::Command& command : request.commands())
    command.AppendToString(&bytes);
  return absl::Hash<std::string>()(bytes);
}

}  // namespace

void Receipts::ForgetOld(Time now) {
  for (; !ages_.empty() && now - ages_.front().first > kWindow;
       ages_.pop_front()) {
    bytes_ -= receipts_.extract(ages_.front().second).mapped().response.size() +
              kReceiptBytes;
  }
}

absl::Status Receipts::ApplyOnce(const v1::ApplyCommandsRequest& request,
                                 v1::ApplyCommandsResponse& response, Time now,
                                 absl::FunctionRef<absl::Status()> apply) {
  const std::string& id = request.request_id();
  ForgetOld(now);
  if (id.empty()) return apply();
  if (id.size() > kLongestRequestId) {
    return absl::InvalidArgumentError(
        absl::StrCat("request_id: must be at most ", kLongestRequestId,
                     " bytes, but is ", id.size()));
  }
  const size_t hash = HashOfCommands(request);
  if (const auto known = receipts_.find(id); known != receipts_.end()) {
    if (known->second.commands_hash != hash) {
      return absl::AlreadyExistsError(absl::StrCat(
          "request_id: ", scene::Quote(id), " was used for other commands"));
    }
    response.ParseFromString(known->second.response);
    response.set_repeated(true);
    return absl::OkStatus();
  }
  // Forgetting one early would make its retry unsafe.
  if (bytes_ > kMostReceiptBytes) {
    return absl::ResourceExhaustedError(
        absl::StrCat("request_id: a world remembers at most ",
                     kMostReceiptBytes >> 20, " MiB of responses"));
  }
  PHYSD_RETURN_IF_ERROR(apply());
  const Receipt& receipt = receipts_[id] = {hash, response.SerializeAsString()};
  bytes_ += receipt.response.size() + kReceiptBytes;
  ages_.emplace_back(now, id);
  return absl::OkStatus();
}

}  // namespace physd::runtime
