#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "google/protobuf/util/json_util.h"
#include "server/base/printable.h"
#include "server/program/reporter.h"

namespace physd::program {
namespace {

std::string JsonOf(const v1::StepReport& report) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  std::string json;
  // It fails only for an Any or a Timestamp that is invalid, and these have
  // none.
  std::ignore = MessageToJsonString(report, &json, options);
  return server::Printable(json);
}

// Protobuf's printer looks each type up anew in every call, so items are
// printed in runs, and those are joined into one list.
class JsonReporter final : public Reporter {
 public:
  void Begin(uint64_t tick) override {
    Print(absl::StrCat(R"({"tick":")", tick, "\""));
  }

  void Add(const v1::Event& event) override {
    AddTo("events", *run_.mutable_events(), event);
  }
  void Add(const v1::BodyState& body) override {
    AddTo("bodies", *run_.mutable_bodies(), body);
  }

  void End(const v1::StepReport& summary) override {
    CloseList();
    v1::StepReport rest = summary;
    rest.clear_tick();
    Print(JsonOf(rest).replace(0, 1, ",") + "\n");
  }

 private:
  static constexpr int kLongestRun = 256;

  static void Print(std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stdout);
  }

  template <typename Items, typename Item>
  void AddTo(const char* list, Items& items, const Item& item) {
    if (open_list_ != list) {
      CloseList();
      Print(absl::StrCat(",\"", list, "\":["));
      open_list_ = list;
    } else if (items.size() == kLongestRun) {
      PrintRun();
      Print(",");
    }
    *items.Add() = item;
  }

  // The run's JSON is {"list":[items]}.
  void PrintRun() {
    const std::string json = JsonOf(run_);
    const size_t start = json.find('[') + 1;
    Print(std::string_view(json).substr(start, json.rfind(']') - start));
    run_.Clear();
  }

  void CloseList() {
    if (open_list_.empty()) return;
    PrintRun();
    Print("]");
    open_list_ = {};
  }

  // At least one item of the open list, which has yet to be printed.
  v1::StepReport run_;
  std::string_view open_list_;
};

}  // namespace

std::unique_ptr<Reporter> MakeJsonReporter() {
  return std::make_unique<JsonReporter>();
}

}  // namespace physd::program
