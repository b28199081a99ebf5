#include <catch2/catch_test_macros.hpp>

#include "load/bursts.hpp"
#include "load/stretches.hpp"

namespace ckptlab {

TEST_CASE("a stretch across the window's edge counts in proportion") {
  const std::vector<Stretch> stretches{{.time = {.begin = 0, .end = 100}, .amount = 1000},
                                       {.time = {.begin = 150, .end = 200}, .amount = 70},
                                       {.time = {.begin = 200, .end = 600}, .amount = 4000},
                                       {.time = {.begin = 600, .end = 700}, .amount = 5}};
  const auto share = share_within(stretches, {.begin = 90, .end = 300});
  CHECK(share.amount == 100 + 70 + 1000);
  CHECK(share.active == 10 + 50 + 100);
  CHECK(share_within(stretches, {.begin = 100, .end = 150}).amount == 0);
}

TEST_CASE("bursts have the asked length and share, and start on as often") {
  constexpr int ticks = 1000000;
  Bursts bursts(2, 0.25, 7);
  int on = 0;
  int switched_on = 0;
  bool was_on = false;
  for (int tick = 0; tick < ticks; ++tick) {
    const bool is_on = bursts.is_on(tick * 0.01);
    on += is_on ? 1 : 0;
    switched_on += is_on && !was_on ? 1 : 0;
    was_on = is_on;
  }
  CHECK(std::abs((1.0 * on / ticks) - 0.25) < 0.01);
  CHECK(std::abs((0.01 * on / switched_on) - 2) < 0.1);

  int starts_on = 0;
  for (std::uint64_t seed = 0; seed < 2000; ++seed) starts_on += Bursts(2, 0.25, seed).is_on(0) ? 1 : 0;
  CHECK(std::abs(starts_on - 500) < 60);
}

}  // namespace ckptlab
