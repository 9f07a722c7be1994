# What `cmake --install` puts where, and the Debian package of it.
include(GNUInstallDirs)
set(data ${CMAKE_INSTALL_DATADIR})

install(TARGETS tidings)

# Installs at `path` what the binary prints: it derives its manual and completions from its commands.
function(install_generated path)
  get_filename_component(name ${path} NAME)
  get_filename_component(directory ${path} DIRECTORY)
  set(file ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_custom_command(OUTPUT ${file} COMMAND tidings ${ARGN} > ${file} DEPENDS tidings)
  install(FILES ${file} DESTINATION ${directory})
  set(generated ${generated} ${file} PARENT_SCOPE)
endfunction()

if(NOT CMAKE_CROSSCOMPILING)
  install_generated(${CMAKE_INSTALL_MANDIR}/man1/tidings.1.gz manual | gzip -9n)
  install_generated(${data}/bash-completion/completions/tidings completion bash)
  install_generated(${data}/zsh/vendor-completions/_tidings completion zsh)
  install_generated(${data}/fish/vendor_completions.d/tidings.fish completion fish)
  add_custom_target(manuals ALL DEPENDS ${generated})
endif()

install(FILES tidings.service DESTINATION lib/systemd/system)
install(FILES tidings.sysusers DESTINATION lib/sysusers.d RENAME tidings.conf)
install(FILES tidings.conf outlets.opml DESTINATION ${data}/tidings)
install(DIRECTORY grafana prometheus DESTINATION ${data}/tidings PATTERN *_test.yaml EXCLUDE)
install(DIRECTORY ../docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ../README.md ../CHANGELOG.md ../CONTRIBUTING.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ../LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "Tidings maintainers <tidings@example.invalid>"
    CACHE STRING "The Debian package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "real-time news and sentiment monitor")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"Tidings reads news from Kafka, indexes every word, and publishes to Redis
what share of each hour's stories mentions each watched query, and in what
tone. It replays archives, and answers new queries over the whole history.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "passwd, tzdata")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, redis-server")
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
