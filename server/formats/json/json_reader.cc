#include "server/formats/json/json_reader.h"

#include <bitset>
#include <nlohmann/json.hpp>
#include <string>
#include <unordered_set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/codec/decoded_size.h"
#include "server/codec/field_paths.h"
#include "server/formats/gltf/json_errors.h"
#include "server/formats/json/json_scalars.h"

namespace physd::server {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// An object or array that is being read.
struct Level {
  enum class Kind { kMessage, kList, kMap };

  Kind kind = Kind::kMessage;
  // For a list or a map, the message that holds it.
  Message* message = nullptr;
  // The field that the next value is for, or null before a message's key.
  const FieldDescriptor* field = nullptr;
  // By field index.
  std::bitset<128> fields_seen;
  // Of the list element or the map entry that is being read.
  size_t index = 0;
  std::string key;
};

// Takes nlohmann-json's SAX calls. Each returns false to stop the parser.
class MessageBuilder {
 public:
  MessageBuilder(std::string_view text, Message& root, const Context& context)
      : text_(text), root_(root), context_(context) {}

  const absl::Status& status() const { return status_; }

  bool boolean(bool value) { return Scalar(value); }
  bool number_integer(int64_t value) { return Scalar(value); }
  bool number_unsigned(uint64_t value) { return Scalar(value); }
  bool number_float(double value, const std::string&) { return Scalar(value); }
  bool string(std::string& value) { return Scalar(std::string_view(value)); }
  bool binary(nlohmann::json::binary_t&) { return Unexpected("binary"); }

  // A field that is null is absent.
  bool null() {
    if (levels_.empty() || top().kind != Level::Kind::kMessage) {
      return Unexpected("null");
    }
    return EndValue();
  }

  bool start_object(size_t) {
    if (levels_.empty()) return Enter(Level::Kind::kMessage, &root_, nullptr);
    const FieldDescriptor* field = top().field;
    if (WantsContainer() && field->is_map()) {
      map_keys_.clear();
      return Enter(Level::Kind::kMap, top().message, field);
    }
    if (WantsContainer() || field->message_type() == nullptr) {
      return Unexpected("an object");
    }
    return CheckOneof() && Enter(Level::Kind::kMessage, AddMessage(), nullptr);
  }

  bool start_array(size_t) {
    if (levels_.empty() || !WantsContainer() || top().field->is_map()) {
      return Unexpected("a list");
    }
    return Enter(Level::Kind::kList, top().message, top().field);
  }

  bool end_object() { return Leave(); }
  bool end_array() { return Leave(); }

  bool key(std::string& name) {
    Level& level = top();
    if (level.kind == Level::Kind::kMap) {
      level.key = name;
      return map_keys_.insert(name).second || Fail("is given twice");
    }
    const auto& type = *level.message->GetDescriptor();
    level.field = FindField(type, name);
    if (level.field == nullptr) {
      return Fail(
          absl::StrCat("unknown field ", Quote(name), " in ", type.name()));
    }
    if (level.fields_seen.test(level.field->index())) {
      return Fail("is given twice");
    }
    level.fields_seen.set(level.field->index());
    return true;
  }

  bool parse_error(size_t bytes_read, const std::string&,
                   const nlohmann::json::exception& error) {
    return Fail(gltf::DescribeJsonError(error.what(), text_, bytes_read));
  }

 private:
  Level& top() { return levels_.back(); }

  bool WantsContainer() {
    return top().kind == Level::Kind::kMessage && top().field->is_repeated();
  }

  bool Enter(Level::Kind kind, Message* message, const FieldDescriptor* field) {
    levels_.push_back({.kind = kind, .message = message, .field = field});
    if (kind == Level::Kind::kMessage)
      bytes_ += DecodedSize(*message->GetDescriptor());
    status_ = context_.cancelled() ? absl::CancelledError()
                                   : CheckDecodedSize(bytes_, context_.limits);
    return status_.ok();
  }

  bool Leave() {
    levels_.pop_back();
    return levels_.empty() || EndValue();
  }

  bool EndValue() {
    if (top().kind == Level::Kind::kMessage) top().field = nullptr;
    ++top().index;
    return true;
  }

  // The API's only maps in JSON go from strings to messages.
  Message* AddMessage() {
    const Level& level = top();
    const auto& reflection = *level.message->GetReflection();
    if (level.kind == Level::Kind::kMessage) {
      return reflection.MutableMessage(level.message, level.field);
    }
    Message* added = reflection.AddMessage(level.message, level.field);
    if (level.kind == Level::Kind::kList) return added;
    const auto& entry = *added->GetDescriptor();
    added->GetReflection()->SetString(added, entry.map_key(), level.key);
    return added->GetReflection()->MutableMessage(added, entry.map_value());
  }

  bool CheckOneof() {
    const Message& message = *top().message;
    const auto* oneof = top().field->real_containing_oneof();
    if (oneof == nullptr) return true;
    const auto* other =
        message.GetReflection()->GetOneofFieldDescriptor(message, oneof);
    return other == nullptr ||
           Fail(absl::StrCat("cannot be given together with ", other->name()));
  }

  bool Scalar(const JsonScalar& value) {
    if (levels_.empty() || WantsContainer())
      return Unexpected("a single value");
    if (!CheckOneof()) return false;
    const absl::Status stored =
        StoreScalar(value, *top().field, *top().message);
    return stored.ok() ? EndValue() : Fail(std::string(stored.message()));
  }

  bool Unexpected(const char* found) {
    const char* expected = "an object";
    if (!levels_.empty() && !top().field->is_map()) {
      expected = WantsContainer() ? "a list" : ExpectedJson(*top().field);
    }
    return Fail(absl::StrCat("must be ", expected, ", but is ", found));
  }

  std::string Path() const {
    std::string path;
    for (const Level& level : levels_) {
      if (level.kind == Level::Kind::kList) {
        absl::StrAppend(&path, "[", level.index, "]");
      } else if (level.kind == Level::Kind::kMap) {
        absl::StrAppend(&path, "[", Quote(level.key), "]");
      } else if (level.field != nullptr) {
        absl::StrAppend(&path, path.empty() ? "" : ".", level.field->name());
      }
    }
    return path;
  }

  bool Fail(const std::string& problem) {
    status_ = absl::InvalidArgumentError(problem);
    if (const std::string path = Path(); !path.empty()) {
      status_ = AtField(path, status_);
    }
    return false;
  }

  std::string_view text_;
  Message& root_;
  const Context& context_;
  size_t bytes_ = 0;
  std::vector<Level> levels_;
  std::unordered_set<std::string> map_keys_;
  absl::Status status_;
};

}  // namespace

absl::Status ReadJson(std::string_view text, Message& message,
                      const Context& context) {
  MessageBuilder builder(text, message, context);
  nlohmann::json::sax_parse(text, &builder);
  return builder.status();
}

}  // namespace physd::server
