# The ROS wheels on PyPI name include folders of the machine that built them, and CMake refuses to
# link a target whose folders are missing. With an installed ROS this changes nothing.
get_directory_property(python_targets IMPORTED_TARGETS)
list(FILTER python_targets INCLUDE REGEX "__rosidl_generator_py$")
foreach(target IN LISTS python_targets)
  get_property(named TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
  set(kept "")
  foreach(folder IN LISTS named)
    if(EXISTS "${folder}" OR NOT IS_ABSOLUTE "${folder}")
      list(APPEND kept "${folder}")
    endif()
  endforeach()
  set_property(TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${kept})
endforeach()
