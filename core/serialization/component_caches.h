// What components remember beyond their states, which the definitions hold.
#ifndef PHYSD_CORE_SERIALIZATION_COMPONENT_CACHES_H_
#define PHYSD_CORE_SERIALIZATION_COMPONENT_CACHES_H_

#include "core/serialization/archive.h"
#include "core/state/state.h"

namespace physd::internal {

void WriteComponents(const State& state, Writer& writer);

// The bodies and joints of `state` must have been read.
void ReadComponents(const State& defined, Reader& reader, State& state);

}  // namespace physd::internal

#endif  // PHYSD_CORE_SERIALIZATION_COMPONENT_CACHES_H_
