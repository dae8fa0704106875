set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Faultline project")
set(CPACK_PACKAGE_DESCRIPTION
    "The simulator, its programs and scenarios, and the libraries for testing a system of your own.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)

# dpkg-shlibdeps adds what the programs load. These are what find_package(faultline) looks for.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libabsl-dev, libfmt-dev")
if(FAULTLINE_WITH_HARNESS)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS
         ", libboost-context-dev, libpugixml-dev, libtomlplusplus-dev")
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ninja-build)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libasio-dev, libgtest-dev, librocksdb-dev")
include(CPack)
