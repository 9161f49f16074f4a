#include "server/formats/json/json_writer.h"

#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <vector>

#include "absl/strings/str_cat.h"

namespace physd::server {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// The fewest digits that read back as the same number.
template <typename Real>
void AppendReal(Real value, std::string& text) {
  if (!std::isfinite(value)) {
    text += std::isnan(value) ? R"("NaN")"
            : value > 0       ? R"("Infinity")"
                              : R"("-Infinity")";
    return;
  }
  std::array<char, 32> digits;
  const auto end = std::to_chars(digits.begin(), digits.end(), value).ptr;
  text.append(digits.begin(), end);
}

void AppendString(const std::string& value, std::string& text) {
  text += nlohmann::json(value).dump(-1, ' ', false,
                                     nlohmann::json::error_handler_t::replace);
}

// `index` counts only if the field is repeated.
void AppendValue(const Message& message, const FieldDescriptor* field,
                 int index, std::string& text) {
  const auto& reflection = *message.GetReflection();
#define PHYSD_VALUE(Type)                                                     \
  (field->is_repeated() ? reflection.GetRepeated##Type(message, field, index) \
                        : reflection.Get##Type(message, field))
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return AppendReal(PHYSD_VALUE(Double), text);
    case FieldDescriptor::CPPTYPE_FLOAT:
      return AppendReal(PHYSD_VALUE(Float), text);
    case FieldDescriptor::CPPTYPE_INT32:
      return absl::StrAppend(&text, PHYSD_VALUE(Int32));
    case FieldDescriptor::CPPTYPE_UINT32:
      return absl::StrAppend(&text, PHYSD_VALUE(UInt32));
    case FieldDescriptor::CPPTYPE_INT64:
      return absl::StrAppend(&text, "\"", PHYSD_VALUE(Int64), "\"");
    case FieldDescriptor::CPPTYPE_UINT64:
      return absl::StrAppend(&text, "\"", PHYSD_VALUE(UInt64), "\"");
    case FieldDescriptor::CPPTYPE_BOOL:
      return absl::StrAppend(&text, PHYSD_VALUE(Bool) ? "true" : "false");
    case FieldDescriptor::CPPTYPE_ENUM:
      return absl::StrAppend(&text, "\"", PHYSD_VALUE(Enum)->name(), "\"");
    case FieldDescriptor::CPPTYPE_STRING:
      return AppendString(PHYSD_VALUE(String), text);
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return AppendJson(PHYSD_VALUE(Message), text);
  }
#undef PHYSD_VALUE
}

void AppendList(const Message& message, const FieldDescriptor* field,
                std::string& text) {
  text += '[';
  const int count = message.GetReflection()->FieldSize(message, field);
  for (int i = 0; i < count; ++i) {
    if (i > 0) text += ',';
    AppendValue(message, field, i, text);
  }
  text += ']';
}

}  // namespace

void AppendJson(const Message& message, std::string& text) {
  text += '{';
  AppendJsonFields(message, text);
  text += '}';
}

void AppendJsonFields(const Message& message, std::string& text) {
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    absl::StrAppend(&text, field == fields.front() ? "\"" : ",\"",
                    field->name(), "\":");
    if (field->is_repeated()) {
      AppendList(message, field, text);
    } else {
      AppendValue(message, field, 0, text);
    }
  }
}

}  // namespace physd::server
