#ifndef PHYSD_SERVER_FORMATS_JSON_JSON_WRITER_H_
#define PHYSD_SERVER_FORMATS_JSON_JSON_WRITER_H_

#include <string>

#include "google/protobuf/message.h"

namespace physd::server {

// Appends `message` as one line of protobuf JSON, with the field names of the
// proto files. Protobuf's own printer takes longer over a body than many steps
// do. The message must hold no map, bytes or well-known type.
void AppendJson(const google::protobuf::Message& message, std::string& text);

// The same without the braces, for an object that is written in pieces.
void AppendJsonFields(const google::protobuf::Message& message,
                      std::string& text);

}  // namespace physd::server

#endif  // PHYSD_SERVER_FORMATS_JSON_JSON_WRITER_H_
