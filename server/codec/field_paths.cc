#include "server/codec/field_paths.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "google/protobuf/unknown_field_set.h"
#include "server/base/errors.h"

namespace physd::server {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// The state of a body's component is named after it, as character_state is.
bool HasNoDefault(const FieldDescriptor& field) {
  constexpr auto kFields = std::to_array<std::string_view>(
      {"id", "body_id", "colliders", "shape", "shape_name", "shape_omitted",
       "sleeping", "mass_properties", "kinematic_target", "submersion",
       "state"});
  return std::ranges::count(kFields, field.name()) > 0 ||
         field.name().ends_with("_state") ||
         field.full_name() == "physd.v1.Joint.force" ||
         field.full_name() == "physd.v1.Joint.torque";
}

// Null if the field's value is replaced whole.
const Descriptor* PartsOf(const FieldDescriptor& field) {
  const Descriptor* type = field.message_type();
  const bool whole = type == nullptr || field.is_repeated() ||
                     type->name() == "Vector3" || type->name() == "Quaternion";
  return whole ? nullptr : type;
}

// Empty if the path is not one that can be restored.
std::vector<const FieldDescriptor*> ResolvePath(const std::string& path,
                                                const Descriptor* type) {
  std::vector<const FieldDescriptor*> fields;
  for (const absl::string_view name : absl::StrSplit(path, '.')) {
    const FieldDescriptor* field =
        type == nullptr ? nullptr : FindField(*type, std::string(name));
    if (field == nullptr || HasNoDefault(*field)) return {};
    fields.push_back(field);
    type = PartsOf(*field);
  }
  return fields;
}

void ClearPath(const std::vector<const FieldDescriptor*>& fields,
               Message* message) {
  for (const FieldDescriptor* field : fields) {
    const auto& reflection = *message->GetReflection();
    if (field == fields.back() && field->real_containing_oneof() == nullptr) {
      return reflection.ClearField(message, field);
    }
    if (!reflection.HasField(*message, field)) return;
    message = reflection.MutableMessage(message, field);
  }
  message->Clear();
}

}  // namespace

const FieldDescriptor* FindField(const Descriptor& type,
                                 const std::string& name) {
  if (const auto* field = type.FindFieldByName(name)) return field;
  if (const auto* field = type.FindFieldByCamelcaseName(name)) return field;
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor* field = type.field(i);
    if (absl::EqualsIgnoreCase(name, field->name()) ||
        absl::EqualsIgnoreCase(name, field->json_name())) {
      return field;
    }
  }
  return nullptr;
}

absl::Status ClearFields(const google::protobuf::FieldMask& mask,
                         Message& message) {
  for (const std::string& path : mask.paths()) {
    const auto fields = ResolvePath(path, message.GetDescriptor());
    if (fields.empty()) {
      return absl::InvalidArgumentError(
          absl::StrCat(Quote(path), " is not a field of ",
                       message.GetDescriptor()->name(), " that has a default"));
    }
    ClearPath(fields, &message);
  }
  return absl::OkStatus();
}

bool Names(const google::protobuf::FieldMask& mask, const Descriptor& type,
           int field_number) {
  return std::ranges::any_of(mask.paths(), [&](const std::string& path) {
    return FindField(type, path) == type.FindFieldByNumber(field_number);
  });
}

absl::Status RefuseUnknownFields(const Message& message) {
  const auto& reflection = *message.GetReflection();
  const Descriptor& type = *message.GetDescriptor();
  if (const auto& unknown = reflection.GetUnknownFields(message);
      !unknown.empty()) {
    return InvalidField(absl::StrCat(unknown.field(0).number()),
                        "is not a field number of ", type.name(),
                        "; the client may be newer than the daemon");
  }
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor* field = type.field(i);
    // A oneof's fields are consecutive, and a command's are many.
    if (const auto* choice = field->real_containing_oneof()) {
      i += choice->field_count() - 1;
      field = reflection.GetOneofFieldDescriptor(message, choice);
    }
    if (field == nullptr || field->message_type() == nullptr) continue;
    if (field->is_repeated()) {
      for (int k = 0; k < reflection.FieldSize(message, field); ++k) {
        PHYSD_RETURN_IF_ERROR(
            InField(field->name(), k,
                    RefuseUnknownFields(
                        reflection.GetRepeatedMessage(message, field, k))));
      }
    } else if (reflection.HasField(message, field)) {
      PHYSD_RETURN_IF_ERROR(
          InField(field->name(),
                  RefuseUnknownFields(reflection.GetMessage(message, field))));
    }
  }
  return absl::OkStatus();
}

}  // namespace physd::server
