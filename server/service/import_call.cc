#include "server/service/import_call.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/base/errors.h"
#include "server/base/limits.h"
#include "server/codec/field_paths.h"
#include "server/formats/import/scene_file.h"
#include "server/scheduling/memory_budget.h"
#include "server/scheduling/services.h"
#include "server/scheduling/work_class.h"
#include "server/sim/context.h"
#include "server/streaming/packets.h"

namespace physd::server {
namespace {

// What a file comes to is known only as it is read. So a share of the memory
// that is left is reserved, and becomes the limit on its decoded size.
absl::StatusOr<gltf::Imported> ImportWithinMemory(
    const v1::ImportSceneRequest& request, Context context,
    MemoryBudget& memory) {
  // The file's text, the scene and its bytes are held at once.
  constexpr int64_t kCopies = 2;
  constexpr size_t kLikelyBytesPerByte = 32;
  const auto available_mib =
      static_cast<int64_t>(memory.AvailableBytes() >> 20);
  const int64_t share_mib =
      std::max<int64_t>(available_mib * 3 / 4 / kCopies, 1);
  const bool lowered = share_mib < context.limits.decoded_mib;
  if (lowered) context.limits.decoded_mib = share_mib;
  const size_t bytes = (kCopies * context.limits.decoded_mib) << 20;
  // A small file seldom needs its share, and should not hold others up.
  const size_t likely = request.ByteSizeLong() * kLikelyBytesPerByte;
  const auto reservation =
      context.limits.Reserve("content", std::min(bytes, likely));
  if (!reservation.ok()) return reservation.status();
  absl::StatusOr<gltf::Imported> imported = ReadUpload(request, context);
  if (lowered && IsPastLimit(imported.status(), "decoded-mib"))
    return AtField("content", memory.Refusal(bytes));
  return imported;
}

absl::Status ImportInParts(const v1::ImportSceneRequest& request,
                           const Context& context, MemoryBudget& memory,
                           std::vector<v1::ImportSceneResponse>& responses) {
  constexpr size_t kNodesPerResponse = 10'000;
  PHYSD_RETURN_IF_ERROR(RefuseUnknownFields(request));
  const absl::StatusOr<gltf::Imported> imported =
      ImportWithinMemory(request, context, memory);
  if (!imported.ok()) return imported.status();
  const std::string encoded = imported->scene.SerializeAsString();
  std::string_view rest = encoded;
  do {
    TakePart(rest, *responses.emplace_back().mutable_scene_part());
  } while (!rest.empty());
  responses.front().mutable_warnings()->Add(imported->warnings.begin(),
                                            imported->warnings.end());
  for (size_t i = 0; i < imported->nodes.size(); ++i) {
    if (i % kNodesPerResponse == 0) responses.emplace_back();
    *responses.back().add_nodes() = imported->nodes[i];
  }
  return absl::OkStatus();
}

}  // namespace

// A few bytes of glTF can stand for many bodies, so no file counts as short.
void Handle(Hosting& hosting, const v1::ImportSceneRequest& request,
            std::vector<v1::ImportSceneResponse>& responses, const Call& call) {
  Services& services = hosting.services;
  services.lanes[LaneFor(kLongTime)].RunSoon([&, call] {
    call.finish(ImportInParts(request, services.context(call.cancelled),
                              services.memory, responses));
  });
}

}  // namespace physd::server
