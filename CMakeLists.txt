cmake_minimum_required(VERSION 3.21)
project(insightsee_ros)

set(message_packages action_msgs builtin_interfaces diagnostic_msgs geometry_msgs sensor_msgs std_msgs)
foreach(package ament_cmake ament_cmake_python rosidl_default_generators ${message_packages})
  find_package(${package} REQUIRED)
endforeach()

# A pip install has no C++ headers, so only rclpy can use its messages. Their C++ half takes most of the build's time.
option(PYTHON_MESSAGES_ONLY "Leave out the C++ messages" OFF)
if(PYTHON_MESSAGES_ONLY)
  list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")
endif()

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${message_packages})
include(cmake/drop_missing_includes.cmake)

# rosidl has taken ament_python_install_package() for this name, so the modules go in one by one.
ament_get_python_install_dir(python_dir)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  ${PROJECT_NAME}/*.py ${PROJECT_NAME}/*.j2 ${PROJECT_NAME}/*.json ${PROJECT_NAME}/py.typed
  ${PROJECT_NAME}/*.html ${PROJECT_NAME}/*.css ${PROJECT_NAME}/*.js)
list(FILTER sources EXCLUDE REGEX "^${PROJECT_NAME}/(msg|srv|action)/")  # an editable pip install's
foreach(source ${sources})
  cmake_path(GET source PARENT_PATH folder)
  install(FILES ${source} DESTINATION ${python_dir}/${folder})
endforeach()
install(DIRECTORY config/ DESTINATION ${python_dir}/${PROJECT_NAME}/presets)

install(PROGRAMS scripts/run_in_venv DESTINATION lib/${PROJECT_NAME} RENAME perception_node)
install(PROGRAMS scripts/run_in_venv DESTINATION lib/${PROJECT_NAME} RENAME evaluation_node)
install(PROGRAMS scripts/run_in_venv DESTINATION bin RENAME insightsee)
install(DIRECTORY config examples launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  # Not from the source folder, whose insightsee_ros/ would hide the installed one.
  ament_add_pytest_test(installed test/builds/installed
    APPEND_ENV PYTHONPATH=${PROJECT_SOURCE_DIR}/test WORKING_DIRECTORY ${PROJECT_BINARY_DIR} TIMEOUT 300)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
