#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_REPORT_CHART_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_REPORT_CHART_H_

#include <string>
#include <utility>
#include <vector>

namespace physd::physctl::load {

struct Series {
  std::string name;
  // In order of x. Neither x nor y is negative.
  std::vector<std::pair<double, double>> points;
};

// Its texts are markup. The page styles the classes `grid`, and `series0` up.
struct Chart {
  std::string title;
  std::string x_label;
  std::vector<Series> series;
  // For x = 0, 1, 2 and so on, in place of numbers.
  std::vector<std::string> x_names;
};

// An HTML figure with a line chart in SVG.
std::string Draw(const Chart& chart);

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_REPORT_CHART_H_
