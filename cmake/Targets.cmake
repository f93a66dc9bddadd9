add_library(oncelog_options INTERFACE)
target_compile_options(oncelog_options INTERFACE -Wall -Wextra -Wno-missing-field-initializers)
target_include_directories(oncelog_options INTERFACE ${PROJECT_SOURCE_DIR}/libs ${PROJECT_SOURCE_DIR}/services)
target_compile_definitions(oncelog_options INTERFACE ONCELOG_VERSION="${PROJECT_VERSION}")

if(CMAKE_CXX_FLAGS MATCHES "sanitize=thread")
  add_library(tsan_abseil STATIC ${CMAKE_CURRENT_LIST_DIR}/tsan_abseil.cc)
  target_link_libraries(tsan_abseil PRIVATE absl::synchronization)
  target_link_libraries(oncelog_options INTERFACE $<LINK_ONLY:tsan_abseil>)
endif()

# Adds each subfolder of `parent` that has a CMakeLists.txt.
function(oncelog_add_folders parent)
  file(GLOB lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# Makes the library oncelog_<folder> from the current folder's sources. The arguments are what it links.
function(oncelog_library)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(oncelog_${name} STATIC ${sources})
  target_link_libraries(oncelog_${name} PUBLIC oncelog_options ${ARGN})
endfunction()

# Makes the module of the current folder's library from its folder module/; see base/module.h.
# The arguments are what it links.
function(oncelog_module)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS module/*.cc)
  add_library(${name}_module MODULE ${sources})
  set_target_properties(${name}_module PROPERTIES PREFIX "" OUTPUT_NAME oncelog_${name}-${PROJECT_VERSION}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_link_libraries(${name}_module PRIVATE oncelog_base ${ARGN})
  if(NOT CMAKE_CXX_FLAGS MATCHES "sanitize")  # Clang leaves a sanitizer's own functions to the program.
    target_link_options(${name}_module PRIVATE LINKER:--no-undefined)
  endif()
  add_dependencies(oncelog_${name} ${name}_module)
endfunction()

# Makes the test program <folder>_test from the current folder's sources. The arguments are what it links.
function(oncelog_test)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_executable(${name}_test ${sources})
  target_compile_options(${name}_test PRIVATE -O0)  # Tests spend their time in the libraries; this builds faster.
  target_link_libraries(${name}_test PRIVATE oncelog_support Catch2::Catch2WithMain ${ARGN})
  add_test(NAME ${name} COMMAND ${name}_test)
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 4 TIMEOUT 600)
endfunction()

# Makes the library oncelog_<name>_proto from proto/oncelog/v1/<name>.proto. GRPC adds its services.
function(oncelog_proto name)
  cmake_parse_arguments(arg "GRPC" "" "IMPORTS" ${ARGN})
  set(schema ${PROJECT_SOURCE_DIR}/proto/oncelog/v1/${name}.proto)
  set(out ${PROJECT_BINARY_DIR}/proto)
  set(stem ${out}/oncelog/v1/${name})
  file(MAKE_DIRECTORY ${out})
  set(generated ${stem}.pb.cc ${stem}.pb.h)
  set(links protobuf::libprotobuf ${arg_IMPORTS})
  if(arg_GRPC)
    list(APPEND generated ${stem}.grpc.pb.cc ${stem}.grpc.pb.h)
    list(APPEND links gRPC::grpc++)
    set(plugin --grpc_out=${out} --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
  endif()
  add_custom_command(OUTPUT ${generated} DEPENDS ${schema}
    COMMAND protobuf::protoc -I${PROJECT_SOURCE_DIR}/proto --cpp_out=${out} ${plugin} ${schema})
  add_library(oncelog_${name}_proto STATIC ${generated})
  target_include_directories(oncelog_${name}_proto SYSTEM PUBLIC ${out})
  target_link_libraries(oncelog_${name}_proto PUBLIC ${links})
endfunction()

# Makes the library oncelog_<name>_assets from the npm project in `folder`, whose `build` script fills $OUT_DIR.
# It defines `std::span<const Asset> oncelog::assets::<function>()`; see base/assets.h.
function(oncelog_assets name function folder)
  cmake_path(ABSOLUTE_PATH folder)
  find_program(NPM npm REQUIRED)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/src/*)
  file(GLOB settings CONFIGURE_DEPENDS ${folder}/*.json ${folder}/*.mjs)
  set(installed ${folder}/node_modules/.package-lock.json)
  set(out ${CMAKE_CURRENT_BINARY_DIR}/${name}_assets)
  add_custom_command(OUTPUT ${installed} DEPENDS ${folder}/package-lock.json WORKING_DIRECTORY ${folder}
    COMMAND ${NPM} ci --ignore-scripts --no-audit --no-fund --loglevel=error)
  add_custom_command(OUTPUT ${out}.cc WORKING_DIRECTORY ${folder}
    DEPENDS ${installed} ${sources} ${settings} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${out}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${out}
    COMMAND ${CMAKE_COMMAND} -E env OUT_DIR=${out} ${NPM} run --silent build
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${out} -DFUNCTION=${function} -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
  add_library(oncelog_${name}_assets STATIC ${out}.cc)
  target_link_libraries(oncelog_${name}_assets PUBLIC oncelog_options)
endfunction()
