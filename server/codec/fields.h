// What the files of this folder share. Each converts one kind of thing in both
// directions.
//
// ReadInto lays the fields that are present in a message over its second
// argument, so that it serves to create (over the defaults) and to update (over
// the current values). Ids, names and shapes are left to the caller, and ranges
// to the engine. Write fills in an empty message. What is optional in the
// engine and absent stays absent, so that ReadInto gives back an equal value.
//
// A file's own overloads are static. In an unnamed namespace they would hide
// the others, from every file that is compiled in one unit with it.
#ifndef PHYSD_SERVER_CODEC_FIELDS_H_
#define PHYSD_SERVER_CODEC_FIELDS_H_

#include <optional>
#include <type_traits>
#include <vector>

#include "absl/status/status.h"
#include "physd/body.h"
#include "server/base/errors.h"
#include "server/codec/vectors.h"

// These copy a field from `from` to `to`, where both have it under one name.
#define PHYSD_TAKE(field) \
  if (from.has_##field()) Take(from.field(), to.field)
#define PHYSD_TAKE_LIST(field) TakeList(from.field(), to.field)
#define PHYSD_WRITE_LIST(field) \
  for (const auto& entry : from.field) Write(entry, to->add_##field())
#define PHYSD_SET(field) to->set_##field(from.field)
#define PHYSD_SET_IF_GIVEN(field) \
  if (from.field) to->set_##field(*from.field)
#define PHYSD_WRITE(field) Write(from.field, to->mutable_##field())
#define PHYSD_WRITE_IF_GIVEN(field) \
  if (from.field) Write(*from.field, to->mutable_##field())

namespace physd::server {

// Converts a value of a message to one of the engine. A file specialises it for
// its own types, before they are used.
template <typename From, typename To>
void Take(const From& from, To& to) {
  if constexpr (std::is_arithmetic_v<To>) {
    to = from;
  } else if constexpr (std::is_enum_v<To> && std::is_integral_v<From>) {
    to = To{from};
  } else if constexpr (requires { to.emplace(); }) {
    Take(from, to ? *to : to.emplace());
  } else {
    to = Read(from);
  }
}

// A list is replaced whole, unless the message has none.
template <typename List, typename Value>
void TakeList(const List& from, std::vector<Value>& to) {
  if (from.empty()) return;
  to.assign(from.size(), {});
  for (int i = 0; i < from.size(); ++i) Take(from[i], to[i]);
}

// For a v1::LockedAxes, which bodies and joints both have.
template <typename Message>
void Take(const Message& from, LockedAxes& to) {
  PHYSD_TAKE(linear_x);
  PHYSD_TAKE(linear_y);
  PHYSD_TAKE(linear_z);
  PHYSD_TAKE(angular_x);
  PHYSD_TAKE(angular_y);
  PHYSD_TAKE(angular_z);
}

template <typename Message>
void Write(const LockedAxes& from, Message* to) {
  PHYSD_SET(linear_x);
  PHYSD_SET(linear_y);
  PHYSD_SET(linear_z);
  PHYSD_SET(angular_x);
  PHYSD_SET(angular_y);
  PHYSD_SET(angular_z);
}

inline absl::Status CheckEnum(const char* field, int value,
                              bool (*is_valid)(int)) {
  if (is_valid(value)) return absl::OkStatus();
  return InvalidField(field, "has the unknown value ", value);
}

}  // namespace physd::server

#endif  // PHYSD_SERVER_CODEC_FIELDS_H_
