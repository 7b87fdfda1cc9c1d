PROTOS += proto/echo.proto
ECHO_STUBS = proto/echo.pb-c.c proto/echo.lull.c

noinst_PROGRAMS += tests/bin/echo-server
tests_bin_echo_server_SOURCES = tests/bin/echo-server.c
nodist_tests_bin_echo_server_SOURCES = $(ECHO_STUBS)
tests_bin_echo_server_CPPFLAGS = $(PUBLIC_CPPFLAGS)
