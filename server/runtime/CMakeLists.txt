add_library(physd_runtime STATIC
  feed.cc
  host.cc
  live_world.cc
  mailbox.cc
  packets.cc
  publisher.cc
  scheduler.cc
  tick_clock.cc)
target_link_libraries(physd_runtime PUBLIC physd_scene Threads::Threads)
physd_build_as_unit(physd_runtime)
