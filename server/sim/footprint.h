// Estimates of the memory that work will take at its peak, in bytes, so that it
// can be reserved first. Each errs high. The constants come from the daemon's
// resident memory with 30,000 bodies or joints, and with shapes of 20,000 to
// 500,000 elements.
#ifndef PHYSD_SERVER_SIM_FOOTPRINT_H_
#define PHYSD_SERVER_SIM_FOOTPRINT_H_

#include <cstddef>

#include "physd/v1/scene.pb.h"
#include "server/sim/simulation.h"

namespace physd::server {

// A serialised message cannot be longer than this.
inline constexpr size_t kLargestMessageBytes = INT32_MAX;

// The length of each in a message. An item is a body, a collider or a joint.
inline constexpr size_t kEncodedPerItem = 300;
inline constexpr size_t kEncodedPerPair = 450;
inline constexpr size_t kEncodedPerEvent = 150;

size_t ItemCount(const World& world);
size_t NamedShapesLength(const Model& model);
// Zero for a shape that has a name.
size_t InlineLength(const PreparedShape& shape);

// What a world holds apart from its shapes and labels. It takes constant time.
size_t BytesOf(const World& world);

size_t BytesToLoad(const v1::Scene& scene);
size_t BytesToApply(const Commands& commands);
size_t BytesToCopy(const Simulation& simulation);

// The lengths of the serialised results. A snapshot holds an inline shape once,
// however many colliders have it.
size_t SnapshotLength(const Simulation& simulation);
size_t ReportLength(const World& world, const Changes& changes);

// Reserves the memory to encode and send a result of `length` bytes, or refuses
// one that no client could parse.
absl::StatusOr<Reservation> ReserveToSend(std::string_view field, size_t length,
                                          const Model& model);

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_FOOTPRINT_H_
