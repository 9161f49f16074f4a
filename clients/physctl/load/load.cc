#include "clients/physctl/load/load.h"

#include <algorithm>
#include <chrono>

#include "absl/strings/str_cat.h"
#include "clients/physctl/base/clock.h"
#include "clients/physctl/base/files.h"
#include "clients/physctl/base/interrupts.h"
#include "clients/physctl/invocation/connection.h"
#include "clients/physctl/invocation/invocation.h"
#include "clients/physctl/invocation/scene_files.h"
#include "clients/physctl/load/report/report.h"
#include "clients/physctl/load/trial.h"
#include "clients/physctl/terminal/format.h"

namespace physd::physctl {
namespace load {
namespace {

// A search ends once it knows the capacity to within this share.
constexpr double kSearchPrecision = 0.03;
constexpr std::chrono::seconds kDefaultTimeout(15);

// One run of a search. It fails if the daemon refuses that many worlds. The run
// before may have brought a daemon down, which gets a call's time to come back.
absl::StatusOr<Result> TryWorlds(const ClientOptions& options, const Plan& plan,
                                 int worlds) {
  constexpr double kPauseSeconds = 0.25;
  const double end =
      Now() + std::chrono::duration<double>(*options.timeout).count();
  absl::StatusOr<Result> result = RunTrial(options, plan, worlds);
  while (IsLostDaemon(result.status()) && Now() < end &&
         SleepUntil(Now() + kPauseSeconds))
    result = RunTrial(options, plan, worlds);
  if (!absl::IsResourceExhausted(result.status())) return result;
  return Result{
      .worlds = worlds,
      .failures = {absl::StrCat("refused: ", result.status().message())}};
}

// Doubles the worlds until a run fails, and then halves the gap.
absl::Status Search(const ClientOptions& options, Report& report) {
  const int most = report.plan.most_worlds;
  int worlds = report.plan.worlds;
  int passing = 0;
  int failing = most + 1;
  while (failing - passing > std::max(1.0, kSearchPrecision * passing) &&
         passing < most) {
    const absl::StatusOr<Result> result =
        TryWorlds(options, report.plan, worlds);
    if (!result.ok()) return result.status();
    Notify(Counted(worlds, "world", "worlds") +
           (result->passed() ? " passed" : " failed"));
    (result->passed() ? passing : failing) = worlds;
    if (result->passed() || passing == 0) report.result = *result;
    report.trials.push_back(*result);
    worlds =
        failing > most ? std::min(2 * passing, most) : (passing + failing) / 2;
  }
  if (passing == most)
    Warn(absl::StrCat("the search stops at ", most,
                      " worlds, so the capacity may be higher"));
  return absl::OkStatus();
}

absl::Status RunOnce(const ClientOptions& options, Report& report) {
  absl::StatusOr<Result> result =
      RunTrial(options, report.plan, report.plan.worlds);
  if (result.ok()) report.result = *result;
  return result.status();
}

absl::Status Run(const Invocation& call) {
  const std::string page = call.arguments.Text("html", "");
  // So that a long run does not end in a page that cannot be written.
  absl::Status status = page.empty() ? absl::OkStatus() : CheckWritable(page);
  if (!status.ok()) return status;
  const absl::StatusOr<Plan> plan = ReadPlan(call);
  if (!plan.ok()) return plan.status();
  Report report = {*plan};
  status = plan->searching ? Search(call.options, report)
                           : RunOnce(call.options, report);
  if (!status.ok()) return AboutFile(plan->file, status);
  for (const std::string& warning : report.result.warnings)
    Warn(absl::StrCat(plan->file, ": ", warning));
  call.json() ? PrintJsonText(ReportAsJson(report)) : PrintReport(report);
  if (!page.empty()) status = ReplaceFile(page, ReportAsHtml(report)).status();
  if (!report.result.passed())
    status.Update(absl::AbortedError(Verdict(report)));
  return status;
}

}  // namespace
}  // namespace load

absl::Status Load(const Invocation& call) {
  const Interrupts interrupts;
  ClientOptions options = call.options;
  options.timeout = options.timeout.value_or(load::kDefaultTimeout);
  return load::Run({Client(options), options, call.arguments});
}

}  // namespace physd::physctl
