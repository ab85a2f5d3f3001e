include(CMakeFindDependencyMacro)
find_dependency(hip)
include(${CMAKE_CURRENT_LIST_DIR}/targets.cmake)
