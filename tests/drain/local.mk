PROTOS += proto/drain.proto proto/ledger.proto
noinst_PROGRAMS += tests/bin/drain-server tests/bin/ledger-server

tests_bin_ledger_server_SOURCES = tests/bin/ledger-server.c
nodist_tests_bin_ledger_server_SOURCES = proto/ledger.pb-c.c proto/ledger.lull.c
tests_bin_ledger_server_CPPFLAGS = $(PUBLIC_CPPFLAGS)

tests_bin_drain_server_SOURCES = \
	tests/drain/server/handlers.h \
	tests/drain/server/main.c \
	tests/drain/server/on-loop.c \
	tests/drain/server/on-worker.c \
	tests/drain/server/work.c
nodist_tests_bin_drain_server_SOURCES = proto/drain.pb-c.c proto/drain.lull.c
tests_bin_drain_server_CPPFLAGS = $(PUBLIC_CPPFLAGS)

PYTEST_FILES += \
	tests/drain/test_deploys.py \
	tests/drain/test_hangs.py \
	tests/drain/test_goaway.py \
	tests/drain/test_replies.py \
	tests/drain/test_new_connections.py \
	tests/drain/test_teardown.py \
	tests/drain/test_signals.py \
	tests/drain/test_bad_input.py \
	tests/drain/test_many_connections.py \
	tests/drain/test_ledger_server.py

EXTRA_DIST += \
	tests/drain/conftest.py \
	tests/drain/go/main.go \
	tests/drain/grpcio_load.py \
	tests/drain/harness.py \
	tests/drain/load.py \
	tests/drain/relay.py
