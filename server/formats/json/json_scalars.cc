#include "server/formats/json/json_scalars.h"

#include <cmath>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "google/protobuf/field_mask.pb.h"
#include "server/base/errors.h"

namespace physd::server {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::FieldMask;
using google::protobuf::Message;
using google::protobuf::Reflection;

std::optional<std::string> AsText(const JsonScalar& value) {
  const auto* text = std::get_if<std::string_view>(&value);
  return text == nullptr ? std::nullopt : std::optional<std::string>(*text);
}

std::string Spelling(const JsonScalar& value) {
  return std::visit(
      []<typename T>(T held) -> std::string {
        if constexpr (std::is_same_v<T, std::string_view>) {
          return Quote(held);
        } else if constexpr (std::is_same_v<T, bool>) {
          return held ? "true" : "false";
        } else {
          return absl::StrCat(held);
        }
      },
      value);
}

template <typename Real>
std::optional<Real> AsReal(const JsonScalar& value) {
  double number = NAN;
  if (const auto* held = std::get_if<double>(&value)) {
    number = *held;
  } else if (const auto* negative = std::get_if<int64_t>(&value)) {
    number = static_cast<double>(*negative);
  } else if (const auto* positive = std::get_if<uint64_t>(&value)) {
    number = static_cast<double>(*positive);
  } else if (!absl::SimpleAtod(AsText(value).value_or(""), &number)) {
    return std::nullopt;
  }
  if (!(std::abs(number) <= std::numeric_limits<Real>::max())) return {};
  return static_cast<Real>(number);
}

template <typename Integer, typename Wide>
std::optional<Integer> Narrowed(Wide value) {
  if (!std::in_range<Integer>(value)) return std::nullopt;
  return static_cast<Integer>(value);
}

template <typename Integer>
std::optional<Integer> AsInteger(const JsonScalar& value) {
  if (const auto* positive = std::get_if<uint64_t>(&value)) {
    return Narrowed<Integer>(*positive);
  }
  if (Integer parsed = 0;
      absl::SimpleAtoi(AsText(value).value_or(""), &parsed)) {
    return parsed;
  }
  const std::optional<double> real = AsReal<double>(value);
  if (!real || std::trunc(*real) != *real || std::abs(*real) > 0x1p53)
    return {};
  return Narrowed<Integer>(static_cast<int64_t>(*real));
}

std::optional<bool> AsBool(const JsonScalar& value) {
  const auto* held = std::get_if<bool>(&value);
  return held == nullptr ? std::nullopt : std::optional(*held);
}

std::optional<std::string> AsBytes(const JsonScalar& value) {
  const std::optional<std::string> text = AsText(value);
  std::string bytes;
  if (text && (absl::Base64Unescape(*text, &bytes) ||
               absl::WebSafeBase64Unescape(*text, &bytes))) {
    return bytes;
  }
  return std::nullopt;
}

std::optional<int> AsEnum(const JsonScalar& value,
                          const google::protobuf::EnumDescriptor& type) {
  const std::optional<std::string> name = AsText(value);
  for (int i = 0; i < type.value_count(); ++i) {
    const auto& choice = *type.value(i);
    if (name ? absl::EqualsIgnoreCase(*name, choice.name())
             : AsInteger<int>(value) == choice.number()) {
      return choice.number();
    }
  }
  return std::nullopt;
}

std::string EnumNames(const google::protobuf::EnumDescriptor& type) {
  std::vector<std::string> names;
  for (int i = 1; i < type.value_count(); ++i) {
    names.push_back(type.value(i)->name());
  }
  return absl::StrCat("one of ", absl::StrJoin(names, ", "));
}

bool IsFieldMask(const FieldDescriptor& field) {
  const auto* type = field.message_type();
  return type != nullptr &&
         type->well_known_type() ==
             google::protobuf::Descriptor::WELLKNOWNTYPE_FIELDMASK;
}

// Each method returns false if there was no value to store.
class FieldSlot {
 public:
  template <typename T>
  using Setter = void (Reflection::*)(Message*, const FieldDescriptor*,
                                      T) const;

  FieldSlot(const FieldDescriptor& field, Message& message)
      : field_(field), message_(message) {}

  template <typename T>
  bool Put(std::optional<T> value, Setter<T> set, Setter<T> add) {
    if (!value) return false;
    (message_.GetReflection()->*(field_.is_repeated() ? add : set))(
        &message_, &field_, *std::move(value));
    return true;
  }

  bool PutMask(const std::optional<std::string>& paths) {
    if (!paths || !IsFieldMask(field_)) return false;
    auto& mask = static_cast<FieldMask&>(
        *message_.GetReflection()->MutableMessage(&message_, &field_));
    for (const auto path : absl::StrSplit(*paths, ',', absl::SkipEmpty())) {
      mask.add_paths(std::string(absl::StripAsciiWhitespace(path)));
    }
    return true;
  }

 private:
  const FieldDescriptor& field_;
  Message& message_;
};

bool TryToStore(const JsonScalar& value, const FieldDescriptor& field,
                Message& message) {
  using R = Reflection;
  FieldSlot slot(field, message);
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return slot.Put(AsReal<double>(value), &R::SetDouble, &R::AddDouble);
    case FieldDescriptor::CPPTYPE_FLOAT:
      return slot.Put(AsReal<float>(value), &R::SetFloat, &R::AddFloat);
    case FieldDescriptor::CPPTYPE_INT32:
      return slot.Put(AsInteger<int32_t>(value), &R::SetInt32, &R::AddInt32);
    case FieldDescriptor::CPPTYPE_INT64:
      return slot.Put(AsInteger<int64_t>(value), &R::SetInt64, &R::AddInt64);
    case FieldDescriptor::CPPTYPE_UINT32:
      return slot.Put(AsInteger<uint32_t>(value), &R::SetUInt32, &R::AddUInt32);
    case FieldDescriptor::CPPTYPE_UINT64:
      return slot.Put(AsInteger<uint64_t>(value), &R::SetUInt64, &R::AddUInt64);
    case FieldDescriptor::CPPTYPE_BOOL:
      return slot.Put(AsBool(value), &R::SetBool, &R::AddBool);
    case FieldDescriptor::CPPTYPE_ENUM:
      return slot.Put(AsEnum(value, *field.enum_type()), &R::SetEnumValue,
                      &R::AddEnumValue);
    case FieldDescriptor::CPPTYPE_STRING:
      return slot.Put<std::string>(field.type() == FieldDescriptor::TYPE_BYTES
                                       ? AsBytes(value)
                                       : AsText(value),
                                   &R::SetString, &R::AddString);
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return slot.PutMask(AsText(value));
  }
  return false;
}

}  // namespace

absl::Status StoreScalar(const JsonScalar& value, const FieldDescriptor& field,
                         Message& message) {
  if (TryToStore(value, field, message)) return absl::OkStatus();
  const auto* choices = field.enum_type();
  return absl::InvalidArgumentError(absl::StrCat(
      "must be ",
      choices != nullptr ? EnumNames(*choices) : ExpectedJson(field),
      ", but is ", Spelling(value)));
}

const char* ExpectedJson(const FieldDescriptor& field) {
  switch (field.type()) {
    case FieldDescriptor::TYPE_DOUBLE:
    case FieldDescriptor::TYPE_FLOAT:
      return "a finite number";
    case FieldDescriptor::TYPE_UINT32:
      return "a whole number from 0 to 4294967295";
    case FieldDescriptor::TYPE_UINT64:
      return "a whole number from 0";
    case FieldDescriptor::TYPE_BOOL:
      return "true or false";
    case FieldDescriptor::TYPE_BYTES:
      return "a string in base64";
    case FieldDescriptor::TYPE_STRING:
    case FieldDescriptor::TYPE_ENUM:
      return "a string";
    case FieldDescriptor::TYPE_MESSAGE:
      return IsFieldMask(field) ? "a string of paths between commas"
                                : "an object";
    default:
      return "a whole number";
  }
}

}  // namespace physd::server
