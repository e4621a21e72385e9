#include <gtest/gtest.h>

#include <atomic>
#include <set>
#include <thread>

#include "cc/base/error.h"
#include "cc/device/launch.h"
#include "cc/gl/dispatcher.h"

namespace glr {
namespace {

void on_eight_threads(const std::function<void()>& work) {
  std::vector<std::thread> threads;
  for (int i = 0; i < 8; ++i) threads.emplace_back(work);
  for (std::thread& thread : threads) thread.join();
}

TEST(Dispatcher, RunsEveryJobOnOneThreadOfItsOwn) {
  gl::Dispatcher dispatcher;
  std::multiset<std::thread::id> seen;
  on_eight_threads([&] {
    for (int i = 0; i < 100; ++i) dispatcher.run([&] { seen.insert(std::this_thread::get_id()); });
  });
  EXPECT_EQ(seen.count(*seen.begin()), 800u);
  EXPECT_NE(*seen.begin(), std::this_thread::get_id());
}

TEST(Dispatcher, PassesOnAnExceptionAndCarriesOn) {
  gl::Dispatcher dispatcher;
  EXPECT_THROW(dispatcher.run([] { throw std::length_error("job"); }), std::length_error);
  bool ran = false;
  dispatcher.run([&] { ran = true; });
  EXPECT_TRUE(ran);
}

TEST(Dispatcher, GivesUpAJobThatItsOwnThreadWaitsForButNotOneBehindSlowWork) {
  using namespace std::chrono_literals;
  gl::Dispatcher dispatcher("test", 200ms);
  bool ran = false;
  std::future<void> queued;
  const auto queue = [&] {
    queued = std::async(std::launch::async, [&] { dispatcher.run([&] { ran = true; }); });
  };
  dispatcher.run([&] {
    queue();
    queued.wait();
  });
  EXPECT_THROW(queued.get(), Error);
  EXPECT_FALSE(ran);
  dispatcher.run([&] {
    queue();
    for (const auto end = std::chrono::steady_clock::now() + 600ms;
         std::chrono::steady_clock::now() < end;) {
    }
  });
  queued.get();
  EXPECT_TRUE(ran);
}

TEST(Dispatcher, FinishesWhatIsQueuedWhenItStops) {
  gl::Dispatcher dispatcher;
  std::string order;
  dispatcher.post([&] { order += "a"; });
  dispatcher.stop([&] { order += "b"; });
  dispatcher.post([&] { order += "c"; });
  EXPECT_THROW(dispatcher.run([&] { order += "d"; }), Error);
  EXPECT_EQ(order, "ab");
}

TEST(LaunchOnHost, VisitsEachPointOnceForConcurrentCallers) {
  on_eight_threads([] {
    for (const kernels::Grid grid : {kernels::Grid{1, 1, 1}, {37, 101, 13}, {50'001, 1, 2}}) {
      std::vector<std::atomic<int>> visits(grid.x * grid.y * grid.z);
      launch_on_host(grid, [&](int x, int y, int z) { ++visits[(z * grid.y + y) * grid.x + x]; });
      EXPECT_EQ(std::count(visits.begin(), visits.end(), 1), static_cast<long>(visits.size()));
    }
  });
}

}  // namespace
}  // namespace glr
