# A project of its own, built against the installed SDK. See docs/sdk-cpp.md.
cmake_minimum_required(VERSION 3.21)
project(shop LANGUAGES C CXX)  # A C program needs CXX too, to link the static library.

find_package(oncelog 0.1 REQUIRED)

add_executable(shop shop.cc)
target_link_libraries(shop PRIVATE oncelog::sdk)

add_executable(sensor sensor.c)
target_link_libraries(sensor PRIVATE oncelog::sdk)
