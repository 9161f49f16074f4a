#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "clients/physctl/load/report/chart.h"
#include "clients/physctl/load/report/report.h"
#include "clients/physctl/terminal/printable.h"

namespace physd::physctl::load {
namespace {

constexpr char kPageHead[] = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>physd load test</title>
<style>
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif; }
body { max-width: 68rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.5rem; }
.passed, .failed { padding: .6rem 1rem; border-left: 4px solid; font-weight: 600; }
.passed { border-color: #1a9850; background: #1a985020; }
.failed { border-color: #d73027; background: #d7302720; }
section { display: grid; gap: 1.5rem 2.5rem; margin: 1.5rem 0; align-items: start;
  grid-template-columns: repeat(auto-fill, minmax(min(26rem, 100%), 1fr)); }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem .8rem .25rem 0; text-align: left; border-bottom: 1px solid #8884; }
th { font-size: .75rem; opacity: .7; }
td:first-child { white-space: nowrap; }
p, td:last-child { overflow-wrap: anywhere; }
figure { margin: 0; }
figcaption span { margin-left: 1rem; font-size: .85rem; white-space: nowrap; }
figcaption span::before { content: "\25CF\A0"; }
text { font-size: 11px; fill: currentColor; opacity: .7; }
.grid { stroke: #8884; }
polyline { fill: none; stroke: currentColor; stroke-width: 1.6; stroke-linejoin: round; }
circle { fill: currentColor; }
.series0 { color: #2b7bd6; }
.series1 { color: #d9730d; }
.series2 { color: #9160c9; }
</style>
<h1>physd load test</h1>
)";

constexpr char kPageNotes[] =
    "<p>A tick is on time if the daemon published it within one period of its "
    "schedule. Tick lateness runs from when a tick was due until a subscriber "
    "had it. Command to frame runs from when a command was due to be sent "
    "until a frame showed it, so it includes the wait for the next tick. If "
    "the generator's own lateness is high, it was short of processor time, and "
    "the other times are overstated.</p>";

std::string Escaped(const std::string& text) {
  return absl::StrReplaceAll(Printable(text),
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}});
}

std::string HtmlTable(const std::vector<Row>& rows, bool has_heading) {
  std::string html = "<table>";
  for (const Row& row : rows) {
    const char* tag = std::exchange(has_heading, false) ? "th" : "td";
    html += "<tr>";
    for (const std::string& cell : row)
      absl::StrAppend(&html, "<", tag, ">", Escaped(cell), "</", tag, ">");
    html += "</tr>\n";
  }
  return html + "</table>\n";
}

std::string TimeCharts(const Result& result) {
  const auto over_time = [&](const char* name, double Sample::* value,
                             double scale) {
    Series series = {name};
    for (const Sample& sample : result.samples)
      series.points.emplace_back(sample.end, scale * (sample.*value));
    return series;
  };
  const auto draw = [](const char* title, std::vector<Series> series) {
    return Draw({title, "seconds", std::move(series)});
  };
  return absl::StrCat(
      draw("Tick lateness, ms", {over_time("p50", &Sample::lateness_p50, 1e3),
                                 over_time("p99", &Sample::lateness_p99, 1e3)}),
      draw("Command to frame, ms",
           {over_time("p50", &Sample::latency_p50, 1e3),
            over_time("p99", &Sample::latency_p99, 1e3)}),
      result.queries.sent == 0
          ? ""
          : draw("Query to answer, ms",
                 {over_time("p50", &Sample::query_p50, 1e3),
                  over_time("p99", &Sample::query_p99, 1e3)}),
      draw("Late ticks, %", {over_time("", &Sample::late_percent, 1)}),
      draw("CPU, cores", {over_time("daemon", &Sample::daemon_cores, 1),
                          over_time("generator", &Sample::own_cores, 1)}),
      draw("Bandwidth, MB/s",
           {over_time("", &Sample::bytes_per_second, 1e-6)}));
}

// Each step to the right leaves a tenth as many samples beyond it.
std::string TailChart(const Totals& total) {
  const auto tail = [](const char* name, const Histogram& times) {
    Series series = {name};
    for (int i = 0; i <= 80; ++i) {
      series.points.emplace_back(
          i / 20.0, 1e3 * times.Quantile(1 - std::pow(10, -i / 20.0)));
    }
    return series;
  };
  return Draw({"Tails, ms",
               "percentile",
               {tail("tick lateness", total.lateness),
                tail("command to frame", total.latency),
                tail("generator", total.own_lateness)},
               {"0", "90", "99", "99.9", "99.99"}});
}

std::string SearchSection(const std::vector<Result>& trials) {
  if (trials.empty()) return "";
  Series late;
  Series cores = {"daemon"};
  Series world_cores = {"worlds"};
  for (const Result& trial : trials) {
    if (trial.total.seconds == 0) continue;
    const Sample mean = Sample::Of(trial.total, 0);
    late.points.emplace_back(trial.worlds, mean.late_percent);
    cores.points.emplace_back(trial.worlds, mean.daemon_cores);
    world_cores.points.emplace_back(trial.worlds, WorldCores(trial));
  }
  std::ranges::sort(late.points);
  std::ranges::sort(cores.points);
  std::ranges::sort(world_cores.points);
  return absl::StrCat("<h2>The search</h2>", HtmlTable(TrialRows(trials), true),
                      "<section>", Draw({"Late ticks, %", "worlds", {late}}),
                      Draw({"Time, cores", "worlds", {cores, world_cores}}),
                      "</section>\n");
}

}  // namespace

std::string ReportAsHtml(const Report& report) {
  const Result& result = report.result;
  return absl::StrCat(kPageHead, "<p class=\"",
                      result.passed() ? "passed" : "failed", "\">",
                      Escaped(Verdict(report)), "</p>\n<section>",
                      HtmlTable(SummaryRows(report), false), "<div>",
                      HtmlTable(TimeRows(result.total), true), kPageNotes,
                      "</div></section>\n<section>", TimeCharts(result),
                      TailChart(result.total), "</section>\n",
                      SearchSection(report.trials), "</html>\n");
}

}  // namespace physd::physctl::load
