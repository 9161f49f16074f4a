#include "tests/fuzz/mutator.h"

#include <array>
#include <limits>
#include <vector>

namespace physd::fuzz {

namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

template <typename Values>
auto Pick(const Values& values, std::mt19937& random) {
  return values[random() % values.size()];
}

double AnyNumber(std::mt19937& random) {
  constexpr std::array kExtremes = {
      0.0, 1e-30, 1e-6, 1e-3, 100.0, 1e4,
      1e6, 1e7,   1e9,  1e15, 1e300, std::numeric_limits<double>::quiet_NaN()};
  const double size = random() % 4 == 0
                          ? Pick(kExtremes, random)
                          : 0.1 * static_cast<double>(1 + random() % 20);
  return random() % 5 == 0 ? -size : size;
}

uint64_t AnyCount(std::mt19937& random) {
  constexpr std::array<uint64_t, 6> kExtremes = {
      64, 256, INT32_MAX, uint64_t{1} << 31, uint64_t{1} << 53, UINT64_MAX};
  return random() % 16 == 0 ? Pick(kExtremes, random) : random() % 9;
}

void PutScalar(Message& message, const FieldDescriptor* field,
               std::mt19937& random) {
  const auto& reflection = *message.GetReflection();
#define PHYSD_PUT(TYPE, Type, value)                                           \
  case FieldDescriptor::CPPTYPE_##TYPE:                                        \
    return field->is_repeated() ? reflection.Add##Type(&message, field, value) \
                                : reflection.Set##Type(&message, field, value)
  switch (field->cpp_type()) {
    PHYSD_PUT(DOUBLE, Double, AnyNumber(random));
    PHYSD_PUT(FLOAT, Float, static_cast<float>(AnyNumber(random)));
    PHYSD_PUT(INT32, Int32, static_cast<int32_t>(AnyCount(random)));
    PHYSD_PUT(INT64, Int64, static_cast<int64_t>(AnyCount(random)));
    PHYSD_PUT(UINT32, UInt32, static_cast<uint32_t>(AnyCount(random)));
    PHYSD_PUT(UINT64, UInt64, AnyCount(random));
    PHYSD_PUT(BOOL, Bool, random() % 4 != 0);
    PHYSD_PUT(ENUM, EnumValue, static_cast<int>(random() % 5));
    PHYSD_PUT(
        STRING, String,
        Pick(std::array{"a", "b", "mass", "character", "swept_ccd", "scale"},
             random));
    case FieldDescriptor::CPPTYPE_MESSAGE:
      break;
  }
#undef PHYSD_PUT
}

Message& AnyChild(Message& message, const FieldDescriptor* field,
                  std::mt19937& random) {
  const auto& reflection = *message.GetReflection();
  if (!field->is_repeated()) return *reflection.MutableMessage(&message, field);
  const int size = reflection.FieldSize(message, field);
  if (size == 0) return *reflection.AddMessage(&message, field);
  Message& child = *reflection.MutableRepeatedMessage(
      &message, field, static_cast<int>(random() % size));
  if (random() % 4 != 0) return child;
  Message& copy = *reflection.AddMessage(&message, field);
  copy.CopyFrom(child);
  return copy;
}

}  // namespace

void Mutate(Message& message, std::mt19937& random) {
  const auto& type = *message.GetDescriptor();
  if (type.field_count() == 0) return;
  std::vector<const FieldDescriptor*> present;
  message.GetReflection()->ListFields(message, &present);
  const FieldDescriptor* field =
      present.empty() || random() % 4 == 0
          ? type.field(static_cast<int>(random() % type.field_count()))
          : Pick(present, random);
  if (random() % 32 == 0)
    return message.GetReflection()->ClearField(&message, field);
  if (field->message_type() == nullptr)
    return PutScalar(message, field, random);
  Mutate(AnyChild(message, field, random), random);
}

}  // namespace physd::fuzz
