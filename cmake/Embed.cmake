# Writes ${FOLDER}.cc, in which oncelog::assets::${FUNCTION}() lists the files of ${FOLDER} with their bytes.
file(GLOB_RECURSE paths RELATIVE ${FOLDER} ${FOLDER}/*)
foreach(path IN LISTS paths)
  file(READ ${FOLDER}/${path} hex HEX)
  file(SIZE ${FOLDER}/${path} size)
  string(REGEX REPLACE ".." "\\\\x\\0" escaped "${hex}")
  string(APPEND items "  {R\"(${path})\", {\"${escaped}\", ${size}}},\n")
endforeach()
file(WRITE ${FOLDER}.cc "#include \"base/assets.h\"
namespace oncelog::assets {
static constexpr Asset kAll[] = {\n${items}};
std::span<const Asset> ${FUNCTION}() { return kAll; }
}
")
