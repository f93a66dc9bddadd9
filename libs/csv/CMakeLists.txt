find_package(Arrow CONFIG REQUIRED)
find_package(utf8_range CONFIG REQUIRED)
oncelog_library(oncelog_base Arrow::arrow_shared utf8_range::utf8_validity)
target_include_directories(oncelog_csv SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
