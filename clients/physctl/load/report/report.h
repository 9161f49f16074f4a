#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_REPORT_REPORT_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_REPORT_REPORT_H_

#include <optional>
#include <string>
#include <vector>

#include "clients/physctl/load/plan/plan.h"
#include "clients/physctl/load/results/measures.h"
#include "clients/physctl/terminal/output.h"

namespace physd::physctl::load {

struct Report {
  const Plan& plan;
  // The one run or, of a search, the largest that passed or else the last.
  Result result;
  // Every run of a search, in order.
  std::vector<Result> trials;
};

// One sentence.
std::string Verdict(const Report& report);
// Pairs of a name and a value.
std::vector<Row> SummaryRows(const Report& report);
// These two start with a heading.
std::vector<Row> TimeRows(const Totals& total);
std::vector<Row> TrialRows(const std::vector<Result>& trials);

void PrintReport(const Report& report);
std::string ReportAsJson(const Report& report);
// A page that needs no other file.
std::string ReportAsHtml(const Report& report);

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_REPORT_REPORT_H_
