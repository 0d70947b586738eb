# accforge_add_cubins(<target> SOURCES <file>... [ARCHITECTURES <sm_NN>...] [PIPELINE <passes>]
#                     [OPTIONS <flag of accforge compile>...] [DEPENDS <file>...])
#
# Compiles each MLIR or Fortran source to <target>.cubins/<architecture>/<name>.cubin in the build folder, and lists
# these files in the target's property CUBINS. DEPENDS names what the sources include.
# If the server needs a key, export it as ACCFORGE_API_KEY when you build. It is written to no file.

if(CMAKE_SCRIPT_MODE_FILE)
  # Each build runs this part. The file's time changes only when the server's version does.
  set(header "")
  if(NOT "$ENV{ACCFORGE_API_KEY}" STREQUAL "")
    set(header HTTPHEADER "Authorization: Bearer $ENV{ACCFORGE_API_KEY}")
  endif()
  foreach(attempt RANGE 10)
    file(DOWNLOAD "${SERVER}/v1/version" "${STAMP}.new" ${header} STATUS status LOG log)
    list(POP_FRONT status code)
    if(code EQUAL 0)
      file(COPY_FILE "${STAMP}.new" "${STAMP}" ONLY_IF_DIFFERENT)
      return()
    elseif(log MATCHES "HTTP/[0-9.]+ 401")
      message(FATAL_ERROR "${SERVER} needs a valid API key in ACCFORGE_API_KEY.")
    elseif(NOT log MATCHES "[Rr]etry-[Aa]fter: ([0-9]+)")
      break()
    endif()
    execute_process(COMMAND "${CMAKE_COMMAND}" -E sleep ${CMAKE_MATCH_1})
  endforeach()
  message(FATAL_ERROR "No answer from ${SERVER}: ${status}. Start `accforge serve`, or set ACCFORGE_SERVER.")
endif()

include_guard()
set(ACCFORGE_SERVER http://127.0.0.1:8000 CACHE STRING "The accforge server that compiles")
find_program(ACCFORGE_EXECUTABLE accforge REQUIRED)

function(accforge_add_cubins target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" PIPELINE "SOURCES;ARCHITECTURES;OPTIONS;DEPENDS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
    message(FATAL_ERROR "accforge_add_cubins takes SOURCES, then ARCHITECTURES, PIPELINE, OPTIONS or DEPENDS")
  endif()
  if(NOT arg_ARCHITECTURES)
    set(arg_ARCHITECTURES sm_90)
  endif()
  if(NOT arg_PIPELINE)
    set(arg_PIPELINE acc-to-gpu)
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.cubins")
  set(stamp "${folder}/server-version")
  add_custom_target(${target}-server-version
    COMMAND "${CMAKE_COMMAND}" "-DSERVER=${ACCFORGE_SERVER}" "-DSTAMP=${stamp}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    BYPRODUCTS "${stamp}"
    VERBATIM)

  set(cubins "")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source STEM LAST_ONLY name)
    foreach(architecture IN LISTS arg_ARCHITECTURES)
      set(cubin "${folder}/${architecture}/${name}.cubin")
      add_custom_command(
        OUTPUT "${cubin}"
        COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}/${architecture}"
        COMMAND "${ACCFORGE_EXECUTABLE}" compile "${source}" --output "${cubin}" --target ${architecture}
                --pipeline "${arg_PIPELINE}" --server "${ACCFORGE_SERVER}" --label "cmake=${target}" ${arg_OPTIONS}
        DEPENDS "${source}" "${stamp}" ${arg_DEPENDS}
        COMMENT "Compiling ${name} for ${architecture}"
        VERBATIM)
      list(APPEND cubins "${cubin}")
    endforeach()
  endforeach()

  add_custom_target(${target} ALL DEPENDS ${cubins})
  add_dependencies(${target} ${target}-server-version)
  set_property(TARGET ${target} PROPERTY CUBINS ${cubins})
endfunction()
