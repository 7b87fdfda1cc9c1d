# The examples with streams, and what proves lull's calls against other implementations.
PROTOS += proto/calls.proto proto/interop.proto proto/own_health.proto proto/reflected.proto \
	proto/tour.proto
noinst_PROGRAMS += client/examples/tour-client server/examples/hello-server \
	server/examples/tour-server tests/bin/call-client tests/bin/call-server \
	tests/bin/health-server tests/bin/interop-client tests/bin/interop-server

server_examples_hello_server_SOURCES = server/examples/hello-server.c
nodist_server_examples_hello_server_SOURCES = proto/hello.pb-c.c proto/hello.lull.c

server_examples_tour_server_SOURCES = server/examples/tour-server.c
nodist_server_examples_tour_server_SOURCES = proto/tour.pb-c.c proto/tour.lull.c
client_examples_tour_client_SOURCES = client/examples/tour-client.c
nodist_client_examples_tour_client_SOURCES = proto/tour.pb-c.c proto/tour.lull.c

FLAG_PARSER = tests/bin/flags.c tests/bin/flags.h

tests_bin_interop_server_SOURCES = $(FLAG_PARSER) tests/bin/interop/common.h \
	tests/bin/interop/server.c
nodist_tests_bin_interop_server_SOURCES = proto/interop.pb-c.c proto/interop.lull.c
tests_bin_interop_client_SOURCES = $(FLAG_PARSER) tests/bin/interop/cases.c \
	tests/bin/interop/cases.h tests/bin/interop/client.c
nodist_tests_bin_interop_client_SOURCES = proto/interop.pb-c.c proto/interop.lull.c

tests_bin_call_server_SOURCES = $(FLAG_PARSER) tests/bin/call-server.c tests/bin/proxy.c \
	tests/bin/proxy.h
nodist_tests_bin_call_server_SOURCES = proto/calls.pb-c.c proto/calls.lull.c
tests_bin_call_client_SOURCES = $(FLAG_PARSER) tests/bin/call-client.c tests/bin/pause.h
nodist_tests_bin_call_client_SOURCES = proto/calls.pb-c.c proto/calls.lull.c

tests_bin_health_server_SOURCES = tests/bin/health-server.c
nodist_tests_bin_health_server_SOURCES = \
	proto/hello.pb-c.c proto/hello.lull.c \
	proto/own_health.pb-c.c proto/own_health.lull.c \
	proto/reflected.pb-c.c proto/reflected.lull.c proto/sample2.pb-c.c

check_PROGRAMS += tests/unit/test-call
TESTS += tests/unit/test-call
tests_unit_test_call_SOURCES = \
	tests/unit/call/compression.c \
	tests/unit/call/connections.c \
	tests/unit/call/deadlines.c \
	tests/unit/call/interceptors.c \
	tests/unit/call/lowwater.c \
	tests/unit/call/messages.c \
	tests/unit/call/metadata.c \
	tests/unit/call/outcome.c \
	tests/unit/call/pressure.c \
	tests/unit/call/rig.c tests/unit/call/rig.h \
	tests/unit/call/services.c \
	tests/unit/call/watcher.c
nodist_tests_unit_test_call_SOURCES = proto/calls.pb-c.c proto/calls.lull.c
tests_unit_test_call_CPPFLAGS = $(tests_unit_test_net_CPPFLAGS)
tests_unit_test_call_LDADD = $(UNIT_LDADD)

PYTEST_FILES += \
	tests/interop/test_client.py \
	tests/interop/test_examples.py \
	tests/interop/test_health.py \
	tests/interop/test_keepalive.py \
	tests/interop/test_matrix.py \
	tests/interop/test_memory.py \
	tests/interop/test_proxy.py \
	tests/interop/test_reflection.py \
	tests/interop/test_server.py
EXTRA_DIST += \
	tests/interop/conftest.py \
	tests/interop/go/client.go tests/interop/go/main.go tests/interop/go/server.go \
	tests/interop/grpcio_peer.py \
	tests/interop/programs.py
