#include "server/scheduling/services.h"

#include <chrono>
#include <cstddef>

#include "server/base/errors.h"
#include "server/codec/decoded_size.h"
#include "server/scheduling/clock.h"
#include "server/scheduling/work_class.h"

namespace physd::server {

Services::Services(HostOptions options) : HostOptions(std::move(options)) {
  limits.memory = &memory;
  KeepTrimming();
}

void Services::KeepTrimming() {
  constexpr std::chrono::seconds kTrimPeriod(1);
  const Time next = Clock::now() + kTrimPeriod;
  lanes[Lane::kJobs].Run(next, next, [this] {
    memory.Trim();
    KeepTrimming();
  });
}

absl::StatusOr<Reservation> Services::Parse(
    std::string_view encoded, google::protobuf::Message& request) {
  // What a call takes besides its request: gRPC's state, and the job.
  constexpr size_t kCallBytes = 4096;
  // Measuring costs as much as parsing, so it is spared where the worst that
  // the request could come to does not matter.
  size_t bytes = encoded.size() * kMostDecodedPerByte;
  if (bytes > memory.AvailableBytes() / 16 ||
      !CheckDecodedSize(bytes, limits).ok())
    bytes = DecodedSize(encoded, *request.GetDescriptor(), limits);
  PHYSD_RETURN_IF_ERROR(
      AtField("the request", CheckDecodedSize(bytes, limits)));
  const auto reservation = memory.ReserveMessage(kCallBytes + bytes);
  PHYSD_RETURN_IF_ERROR(AtField("the request", reservation.status()));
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

}  // namespace physd::server
