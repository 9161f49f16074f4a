#include "server/formats/gltf/json.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"
#include "physd/errors.h"
#include "server/formats/gltf/json_errors.h"

namespace physd::gltf {

namespace {

struct Outline {
  size_t values = 0;
  int64_t depth = 0;
};

// A value takes far more memory than its text, so they are counted first.
Outline OutlineOf(std::string_view text) {
  Outline outline;
  int64_t depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\') ++i;
    if (c == '"') in_string = !in_string;
    if (in_string) continue;
    if (c == '[' || c == '{') outline.depth = std::max(outline.depth, ++depth);
    if (c == ']' || c == '}') --depth;
    if (c == '[' || c == '{' || c == ',') ++outline.values;
  }
  return outline;
}

// Godot writes infinity as 1e99999, or up to version 4.4 as inf. The parser
// takes neither, so this number stands in for them.
constexpr double kInfinityStandIn = 1e308;
constexpr std::string_view kInfinityStandInText = "1e308";

// Gives nothing if the text has no infinity, so that it need not be copied.
std::optional<std::string> ReplaceInfinities(std::string_view text) {
  std::string replaced;
  size_t copied = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\') ++i;
    if (c == '"') in_string = !in_string;
    if (in_string || (c != 'i' && c != '1')) continue;
    const std::string_view spelling = c == 'i' ? "inf" : "1e99999";
    if (!text.substr(i).starts_with(spelling)) continue;
    replaced.append(text, copied, i - copied).append(kInfinityStandInText);
    copied = i + spelling.size();
    i = copied - 1;
  }
  if (copied == 0) return std::nullopt;
  replaced.append(text, copied);
  return replaced;
}

bool IsInfinite(const nlohmann::json& json) {
  return json.is_number() && std::abs(json.get<double>()) >= kInfinityStandIn;
}

// The end of a message, such as ` (node "Shape" under "Door")`.
std::string DescribeSubject(const Report::Subject& subject) {
  const auto [name, parent] = subject;
  if (name.empty() && parent.empty()) return "";
  return absl::StrCat(" (", name.empty() ? "a node" : "node " + Quoted(name),
                      parent.empty() ? "" : " under " + Quoted(parent), ")");
}

}  // namespace

Field::Field(const nlohmann::json* json, std::string path, Report* report)
    : json_(json != nullptr && !json->is_null() ? json : nullptr),
      path_(std::move(path)),
      report_(report) {}

bool Field::Expect(bool condition, const char* what) const {
  if (!condition) Fail(absl::StrCat("must be ", what));
  return condition;
}

Field Field::operator[](std::string_view key) const {
  const nlohmann::json* member = nullptr;
  if (json_ && Expect(json_->is_object(), "an object")) {
    if (auto found = json_->find(key); found != json_->end()) member = &*found;
  }
  std::string path = path_.empty() ? "" : path_ + ".";
  return Field(member, path.append(key), report_);
}

std::vector<std::string> Field::Keys() const {
  std::vector<std::string> keys;
  if (!json_ || !Expect(json_->is_object(), "an object")) return keys;
  for (auto member = json_->begin(); member != json_->end(); ++member) {
    keys.push_back(member.key());
  }
  return keys;
}

size_t Field::size() const {
  return json_ && Expect(json_->is_array(), "an array") ? json_->size() : 0;
}

Field Field::At(size_t index) const {
  return Field(index < size() ? &(*json_)[index] : nullptr,
               absl::StrCat(path_, "[", index, "]"), report_);
}

std::vector<Field> Field::Elements() const {
  std::vector<Field> elements;
  for (size_t i = 0; i < size(); ++i) elements.push_back(At(i));
  return elements;
}

std::optional<size_t> Field::IndexInto(const Field& array) const {
  if (!json_) return std::nullopt;
  const size_t index = Count();
  if (index < array.size()) return index;
  Fail(absl::StrCat("there is no ", array.path_, "[", index, "]"));
  return std::nullopt;
}

Field Field::LookUp(const Field& array) const {
  const std::optional<size_t> index = IndexInto(array);
  return index ? array.At(*index) : Field(nullptr, path_, report_);
}

Field Field::UnlessInfinite() const {
  return json_ && IsInfinite(*json_) ? Field(nullptr, path_, report_) : *this;
}

bool Field::Boolean() const {
  return json_ && Expect(json_->is_boolean(), "true or false") &&
         json_->get<bool>();
}

double Field::Number(double fallback) const {
  const bool valid = json_ && Expect(json_->is_number(), "a number") &&
                     Expect(!IsInfinite(*json_), "finite");
  return valid ? json_->get<double>() : fallback;
}

double Field::NonNegative(double fallback) const {
  const double number = Number(fallback);
  return Expect(number >= 0, "zero or more") ? number : fallback;
}

double Field::Positive(double fallback) const {
  const double number = Number(fallback);
  return Expect(number > 0, "more than zero") ? number : fallback;
}

uint64_t Field::Count(uint64_t fallback) const {
  if (!json_) return fallback;
  const double number = Number();
  const bool valid =
      number >= 0 && number <= UINT32_MAX && number == std::floor(number);
  return Expect(valid, "a whole number from 0 to 4294967295")
             ? static_cast<uint64_t>(number)
             : fallback;
}

std::string_view Field::Text() const {
  if (!json_ || !Expect(json_->is_string(), "a string")) return {};
  return json_->get_ref<const std::string&>();
}

std::string_view Field::Name() const {
  if (!json_) return {};
  const auto name = json_->find("name");
  if (name == json_->end() || !name->is_string()) return {};
  return name->get_ref<const std::string&>();
}

void Field::ReadNumbers(std::span<double> numbers) const {
  if (!json_) return;
  if (size() != numbers.size()) {
    return Fail(absl::StrCat("must hold ", numbers.size(), " numbers"));
  }
  for (size_t i = 0; i < numbers.size(); ++i) {
    numbers[i] = At(i).Required().Number(numbers[i]);
  }
}

Field Field::Required() const {
  if (!json_) Fail("is missing");
  return *this;
}

void Field::WarnOfKeysOtherThan(
    std::initializer_list<std::string_view> known) const {
  for (const std::string& key : Keys()) {
    if (key == "extras" || key == "extensions" || key == "name") continue;
    if (std::ranges::find(known, key) == known.end()) {
      Warn("the unknown property " + Quoted(key) + " is skipped");
    }
  }
}

void Field::Fail(const std::string& message) const {
  Fail(absl::InvalidArgumentError(message));
}

void Field::Fail(const absl::Status& problem) const {
  if (!ok()) return;
  absl::Status named(
      problem.code(),
      absl::StrCat(problem.message(), DescribeSubject(report_->subject())));
  problem.ForEachPayload([&](absl::string_view name, const absl::Cord& value) {
    named.SetPayload(name, value);
  });
  report_->Fail(AtField(path_.empty() ? "the file" : path_, named));
}

void Field::Warn(const std::string& message) const {
  report_->Warn(
      absl::StrCat(path_, ": ", message, DescribeSubject(report_->subject())));
}

JsonDocument::JsonDocument(std::string_view text, const Budget& budget,
                           Report* report)
    : report_(report) {
  constexpr size_t kBytesPerValue = 100;
  const Outline outline = OutlineOf(text);
  if (!budget.Holds(outline.values * kBytesPerValue))
    root().Fail(budget.PastDecodedSize("its JSON passes"));
  if (outline.depth > budget.nesting)
    root().Fail(
        server::PastLimit(absl::StrCat("its JSON nests past the limit of ",
                                       budget.nesting, " levels"),
                          "nesting"));
  if (!report->ok()) return;
  const std::optional<std::string> replaced = ReplaceInfinities(text);
  if (replaced) text = *replaced;
  try {
    json_ = std::make_unique<nlohmann::json>(nlohmann::json::parse(text));
  } catch (const nlohmann::json::parse_error& error) {
    report->Fail(absl::InvalidArgumentError(
        DescribeJsonError(error.what(), text, error.byte)));
  } catch (const nlohmann::json::exception& error) {
    report->Fail(
        absl::InvalidArgumentError(DescribeJsonError(error.what(), text, 0)));
  }
}

JsonDocument::~JsonDocument() = default;

std::string_view Shortened(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  while (max_bytes > 0 && (text[max_bytes] & 0xC0) == 0x80) --max_bytes;
  return text.substr(0, max_bytes);
}

std::string Quoted(std::string_view text) {
  const std::string start(Shortened(text, 120));
  return absl::StrCat("\"", absl::Utf8SafeCEscape(start),
                      start.size() < text.size() ? "...\"" : "\"");
}

}  // namespace physd::gltf
