#include "server/sim/components/component.h"

#include "server/codec/body.h"

namespace physd::server {

absl::Status ReadInto(const v1::Body& from, BodyProperties& to) {
  PHYSD_RETURN_IF_ERROR(ReadOwnFields(from, to));
  for (const Component* component : Components()) {
    PHYSD_RETURN_IF_ERROR(component->ReadSettings(from, to));
  }
  return absl::OkStatus();
}

void Write(const BodyProperties& from, v1::Body* to) {
  WriteOwnFields(from, to);
  for (const Component* component : Components())
    component->WriteSettings(from, to);
}

}  // namespace physd::server
