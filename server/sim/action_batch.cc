#include "server/sim/action_batch.h"

#include <cstring>
#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "server/base/errors.h"

namespace physd::server {
namespace {

using Field = google::protobuf::FieldDescriptor;

bool IsSettable(const Field& field) {
  return field.cpp_type() == Field::CPPTYPE_DOUBLE ||
         field.cpp_type() == Field::CPPTYPE_FLOAT ||
         field.cpp_type() == Field::CPPTYPE_BOOL;
}

// Takes "[2]" off the end of a step of a path. It is -1 if there is none.
int TakeIndex(absl::string_view& step) {
  const size_t open = step.find('[');
  int index = -1;
  if (open == absl::string_view::npos || step.back() != ']' ||
      !absl::SimpleAtoi(step.substr(open + 1, step.size() - open - 2),
                        &index) ||
      index < 0)
    return -1;
  step = step.substr(0, open);
  return index;
}

// Whether the entry exists, and reaching the field would not displace another
// kind.
bool IsReachable(const google::protobuf::Message& message, const Field& field,
                 int index) {
  const auto& reflection = *message.GetReflection();
  if (field.is_repeated())
    return index >= 0 && index < reflection.FieldSize(message, &field);
  return index < 0 && (field.real_containing_oneof() == nullptr ||
                       reflection.HasField(message, &field));
}

}  // namespace

absl::StatusOr<ActionBatch::Slot> ActionBatch::Find(
    std::string_view path, google::protobuf::Message& command) {
  constexpr size_t kLongestPath = 256;
  const auto refuse = [&] {
    return absl::InvalidArgumentError(absl::StrCat(
        Quote(path),
        " is not the path of a real number or a bool in the command"));
  };
  if (path.size() > kLongestPath) return refuse();
  Slot slot = {&command, nullptr, -1};
  for (absl::string_view step :
       absl::StrSplit(absl::string_view(path.data(), path.size()), '.')) {
    if (slot.field != nullptr) {
      if (slot.field->message_type() == nullptr) return refuse();
      const auto& reflection = *slot.message->GetReflection();
      slot.message = slot.index < 0
                         ? reflection.MutableMessage(slot.message, slot.field)
                         : reflection.MutableRepeatedMessage(
                               slot.message, slot.field, slot.index);
    }
    slot.index = TakeIndex(step);
    const auto& type = *slot.message->GetDescriptor();
    slot.field = type.FindFieldByName(std::string(step));
    if (slot.field == nullptr)
      slot.field = type.FindFieldByCamelcaseName(std::string(step));
    if (slot.field == nullptr ||
        !IsReachable(*slot.message, *slot.field, slot.index))
      return refuse();
  }
  if (!IsSettable(*slot.field)) return refuse();
  return slot;
}

absl::StatusOr<std::unique_ptr<ActionBatch>> ActionBatch::Create(
    const v1::StepWorldsRequest& request) {
  auto made = std::make_unique<ActionBatch>();
  for (int i = 0; i < request.actions_size(); ++i) {
    const v1::Action& action = request.actions(i);
    v1::Command& command = *made->batch_.add_commands();
    command = action.command();
    for (int j = 0; j < action.fields_size(); ++j) {
      const absl::StatusOr<Slot> slot = Find(action.fields(j), command);
      PHYSD_RETURN_IF_ERROR(
          InField("actions", i, InField("fields", j, slot.status())));
      made->slots_.push_back(*slot);
    }
  }
  return made;
}

// A bool is true for any number but 0.
void ActionBatch::Fill(std::string_view row) {
  for (const auto& [message, field, index] : slots_) {
    double value = 0;
    std::memcpy(&value, row.data(), sizeof(value));
    row.remove_prefix(sizeof(value));
    const auto& reflection = *message->GetReflection();
    const auto single = static_cast<float>(value);
    if (field->cpp_type() == Field::CPPTYPE_DOUBLE) {
      index < 0 ? reflection.SetDouble(message, field, value)
                : reflection.SetRepeatedDouble(message, field, index, value);
    } else if (field->cpp_type() == Field::CPPTYPE_FLOAT) {
      index < 0 ? reflection.SetFloat(message, field, single)
                : reflection.SetRepeatedFloat(message, field, index, single);
    } else {
      index < 0 ? reflection.SetBool(message, field, value != 0)
                : reflection.SetRepeatedBool(message, field, index, value != 0);
    }
  }
}

absl::Status InActions(const absl::Status& status) {
  const std::string path = FieldOf(status);
  if (!path.starts_with("commands[")) return status;
  const size_t start = path.find('[');
  const size_t end = path.find(']') + 1;
  return AtField(absl::StrCat("actions", path.substr(start, end - start),
                              ".command", path.substr(end)),
                 WithoutField(status));
}

}  // namespace physd::server
