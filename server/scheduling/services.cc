#include "server/scheduling/services.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/codec/decoded_size.h"

namespace physd::server {

Services::Services(HostOptions options) : HostOptions(std::move(options)) {
  limits.memory = &memory;
  KeepTrimming();
}

void Services::KeepTrimming() {
  constexpr std::chrono::seconds kTrimPeriod(1);
  const Time next = Clock::now() + kTrimPeriod;
  lanes.background.Run(next, next, [this] {
    memory.Trim();
    KeepTrimming();
  });
}

absl::StatusOr<server::Reservation> Services::Parse(
    std::string_view encoded, google::protobuf::Message& request) {
  // What a call takes besides its request: gRPC's state, and the job.
  constexpr size_t kCallBytes = 4096;
  // Measuring costs as much as parsing, so it is spared where the worst that
  // the request could come to does not matter.
  size_t bytes = encoded.size() * server::kMostDecodedPerByte;
  if (bytes > memory.AvailableBytes() / 16 ||
      !server::CheckDecodedSize(bytes, limits).ok())
    bytes = server::DecodedSize(encoded, *request.GetDescriptor(), limits);
  PHYSD_RETURN_IF_ERROR(
      server::AtField("the request", server::CheckDecodedSize(bytes, limits)));
  const auto reservation = memory.ReserveMessage(kCallBytes + bytes);
  PHYSD_RETURN_IF_ERROR(server::AtField("the request", reservation.status()));
  if (!request.ParseFromArray(encoded.data(), static_cast<int>(encoded.size())))
    return absl::InvalidArgumentError("the request cannot be parsed");
  return memory.HoldMessage(kCallBytes + 2 * encoded.size() +
                            request.GetArena()->SpaceAllocated());
}

absl::Status Services::CheckResponse(
    const google::protobuf::Message& response) {
  constexpr size_t kNegligibleResponseBytes = size_t{16} << 10;
  if (!memory.under_pressure()) return absl::OkStatus();
  const size_t bytes = response.ByteSizeLong();
  if (bytes < kNegligibleResponseBytes) return absl::OkStatus();
  return limits.Reserve("the response", bytes).status();
}

absl::Status Services::CheckLoad() const {
  const auto percent = static_cast<int64_t>(100 * metrics.load.Value());
  if (percent < capacity.load_percent) return absl::OkStatus();
  return server::PastLimit(
      absl::StrCat("the daemon's worlds need ", percent,
                   "% of its threads' time, and it takes no more from ",
                   capacity.load_percent, "%"),
      "load-percent");
}

absl::Status Services::CheckStreams() const {
  return server::CheckLimit("the daemon",
                            static_cast<int64_t>(metrics.streams.Value()) + 1,
                            capacity.streams, "streams");
}

absl::Status Services::CheckSubscribers(int64_t more) const {
  return server::CheckLimit(
      "worlds: the daemon",
      static_cast<int64_t>(metrics.subscribers.Value()) + more,
      capacity.subscribers, "subscribers");
}

}  // namespace physd::server
