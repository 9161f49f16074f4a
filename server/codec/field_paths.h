// Walks over messages by reflection.
#ifndef PHYSD_SERVER_CODEC_FIELD_PATHS_H_
#define PHYSD_SERVER_CODEC_FIELD_PATHS_H_

#include <string>

#include "absl/status/status.h"
#include "google/protobuf/field_mask.pb.h"
#include "google/protobuf/message.h"

namespace physd::server {

// Finds a field by either of its spellings, in any case.
const google::protobuf::FieldDescriptor* FindField(
    const google::protobuf::Descriptor& type, const std::string& name);

// Clears the fields that `mask` names. One of a oneof is emptied instead, so
// that a joint keeps its kind. Fails for a path that does not exist, that has
// no default, or that leads into a value which is replaced whole.
absl::Status ClearFields(const google::protobuf::FieldMask& mask,
                         google::protobuf::Message& message);

// Whether `mask` names this field of the message itself.
bool Names(const google::protobuf::FieldMask& mask,
           const google::protobuf::Descriptor& type, int field_number);

// A field from a newer client would otherwise be dropped in silence.
absl::Status RefuseUnknownFields(const google::protobuf::Message& message);

}  // namespace physd::server

#endif  // PHYSD_SERVER_CODEC_FIELD_PATHS_H_
