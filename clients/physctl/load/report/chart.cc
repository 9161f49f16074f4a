#include "clients/physctl/load/report/chart.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace physd::physctl::load {
namespace {

// The plot's edges, in a view of 480 by 240.
constexpr double kLeft = 46;
constexpr double kRight = 458;
constexpr double kTop = 12;
constexpr double kBottom = 200;

// Runs from 0 to a whole number of steps.
struct Axis {
  // Steps are 1, 2 or 5 times a power of ten, and there are at most six.
  static Axis Covering(double most) {
    if (most <= 0) return {1, 1};
    const double power = std::pow(10, std::floor(std::log10(most / 6)));
    double step = 10 * power;
    for (double multiple : {5, 2, 1}) {
      if (most <= 6 * multiple * power) step = multiple * power;
    }
    // A run is a hair longer than was asked, which should not add a step.
    return {step, static_cast<int>(std::ceil(most / step - 0.05))};
  }

  double X(double value) const {
    return std::lerp(kLeft, kRight, value / (step * steps));
  }
  double Y(double value) const {
    return std::lerp(kBottom, kTop, value / (step * steps));
  }

  double step;
  int steps;
};

std::string DrawAxes(const Chart& chart, const Axis& across, const Axis& up) {
  std::string svg;
  for (int i = 0; i <= up.steps; ++i) {
    const double y = up.Y(i * up.step);
    absl::StrAppendFormat(
        &svg,
        R"(<path class="grid" d="M%g %.1fH%g"/><text x="%g" y="%.1f" text-anchor="end">%g</text>)",
        kLeft, y, kRight, kLeft - 6, y + 4, i * up.step);
  }
  const auto label = [&](double x, double y, const std::string& text) {
    absl::StrAppendFormat(
        &svg, R"(<text x="%.1f" y="%g" text-anchor="middle">%s</text>)", x, y,
        text);
  };
  for (int i = 0; i <= across.steps; ++i) {
    label(across.X(i * across.step), kBottom + 17,
          chart.x_names.empty() ? absl::StrCat(i * across.step)
                                : chart.x_names[i]);
  }
  label((kLeft + kRight) / 2, kBottom + 35, chart.x_label);
  return svg;
}

std::string DrawLine(const Series& series, const Axis& across, const Axis& up) {
  constexpr size_t kMostDots = 24;
  std::string points;
  std::string dots;
  for (const auto& [x, y] : series.points) {
    absl::StrAppendFormat(&points, "%.1f,%.1f ", across.X(x), up.Y(y));
    if (series.points.size() > kMostDots) continue;
    absl::StrAppendFormat(
        &dots,
        R"(<circle cx="%.1f" cy="%.1f" r="2.5"><title>%.5g</title></circle>)",
        across.X(x), up.Y(y), y);
  }
  return absl::StrCat("<polyline points=\"", points, "\"/>", dots);
}

}  // namespace

std::string Draw(const Chart& chart) {
  double most_x = 0;
  double most_y = 0;
  for (const Series& series : chart.series) {
    for (const auto& [x, y] : series.points) {
      most_x = std::max(most_x, x);
      most_y = std::max(most_y, y);
    }
  }
  const Axis across = chart.x_names.empty()
                          ? Axis::Covering(most_x)
                          : Axis{1, static_cast<int>(chart.x_names.size()) - 1};
  const Axis up = Axis::Covering(most_y);
  std::string legend;
  std::string svg = DrawAxes(chart, across, up);
  for (int i = 0; const Series& series : chart.series) {
    if (chart.series.size() > 1)
      absl::StrAppendFormat(&legend, R"(<span class="series%d">%s</span>)", i,
                            series.name);
    absl::StrAppendFormat(&svg, R"(<g class="series%d">%s</g>)", i++,
                          DrawLine(series, across, up));
  }
  return absl::StrFormat(
      R"(<figure><figcaption><b>%s</b>%s</figcaption><svg viewBox="0 0 480 240" role="img" aria-label="%s">%s</svg></figure>)"
      "\n",
      chart.title, legend, chart.title, svg);
}

}  // namespace physd::physctl::load
