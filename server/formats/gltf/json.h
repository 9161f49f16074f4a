// Typed, forgiving access to a JSON document, with the path of every field.
#ifndef PHYSD_SERVER_FORMATS_GLTF_JSON_H_
#define PHYSD_SERVER_FORMATS_GLTF_JSON_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "nlohmann/json_fwd.hpp"
#include "server/formats/gltf/budget.h"
#include "server/formats/gltf/report.h"

namespace physd::gltf {

// A place in the document, which may be absent. Reading an absent field gives
// the fallback; so does reading one of the wrong type, which fails the report.
class Field {
 public:
  Field(const nlohmann::json* json, std::string path, Report* report);

  explicit operator bool() const { return json_ != nullptr; }

  Field operator[](std::string_view key) const;
  std::vector<std::string> Keys() const;
  Field Extension(std::string_view name) const {
    return (*this)["extensions"][name];
  }

  size_t size() const;
  Field At(size_t index) const;
  std::vector<Field> Elements() const;

  // This field as a position in `array`. Nothing if it is absent or invalid.
  std::optional<size_t> IndexInto(const Field& array) const;
  // The element of `array` that this field names, or an absent field.
  Field LookUp(const Field& array) const;

  // An absent field in place of an infinite number, for a bound that may be
  // left open. Anywhere else, such a number fails the report.
  Field UnlessInfinite() const;

  bool Boolean() const;
  double Number(double fallback = 0) const;
  double NonNegative(double fallback = 0) const;
  double Positive(double fallback) const;
  // A whole number from 0 to 2^32 - 1.
  uint64_t Count(uint64_t fallback = 0) const;
  std::string_view Text() const;
  // This object's "name", or nothing if that is not a string.
  std::string_view Name() const;
  // Overwrites `numbers`, if present, from an array of the same length.
  void ReadNumbers(std::span<double> numbers) const;

  // Fails if the field is absent.
  Field Required() const;
  void WarnOfKeysOtherThan(std::initializer_list<std::string_view> known) const;

  // A message alone gives INVALID_ARGUMENT.
  void Fail(const std::string& message) const;
  void Fail(const absl::Status& problem) const;
  void Warn(const std::string& message) const;
  // False once anything in the import has failed.
  bool ok() const { return report_->ok(); }
  Report& report() const { return *report_; }

 private:
  bool Expect(bool condition, const char* what) const;

  const nlohmann::json* json_;
  std::string path_;
  Report* report_;
};

class JsonDocument {
 public:
  JsonDocument(std::string_view text, const Budget& budget, Report* report);
  ~JsonDocument();

  Field root() const { return Field(json_.get(), "", report_); }

 private:
  std::unique_ptr<nlohmann::json> json_;
  Report* report_;
};

// The start of `text`, in whole UTF-8 characters.
std::string_view Shortened(std::string_view text, size_t max_bytes);

// A user's text, shortened and escaped for a message.
std::string Quoted(std::string_view text);

}  // namespace physd::gltf

#endif  // PHYSD_SERVER_FORMATS_GLTF_JSON_H_
