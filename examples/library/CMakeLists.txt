# Each program checks its own result, so it is a test too.
foreach(example contact_filter custom_constraint substep_callbacks)
  add_executable(example_${example} ${example}.cc)
  target_link_libraries(example_${example} PRIVATE physd::core)
  add_test(NAME Examples.${example} COMMAND example_${example})
endforeach()
